package grpc

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestReflectionIsLazyRetriedAndPaced(t *testing.T) {
	shop := shopMethod(t, "GetOrder").types
	synctest.Test(t, func(t *testing.T) {
		var fetches int
		var offered *catalog
		s := source{fetch: func(context.Context) (*catalog, error) {
			if fetches++; offered == nil {
				return nil, errors.New("down")
			}
			return offered, nil
		}}
		expect := func(wantFound, wantErr bool, wantFetches int) {
			t.Helper()
			for range 3 {
				m, err := s.find(t.Context(), "/shop.v1.Orders/GetOrder")
				if synctest.Wait(); (m != nil) != wantFound || (err != nil) != wantErr || fetches != wantFetches {
					t.Fatalf("found %v, with error %v, after %d fetches", m != nil, err, fetches)
				}
			}
			time.Sleep(askInterval)
		}
		expect(false, true, 1)
		offered = &catalog{}
		expect(false, false, 2)
		offered = shop
		expect(true, false, 3)
		expect(true, false, 3)
		offered = nil
		time.Sleep(maxAge)
		expect(true, false, 4)
	})
}

func TestRoutingDoesNotWaitLongForAnUpstreamThatHangs(t *testing.T) {
	shop := shopMethod(t, "GetOrder").types
	synctest.Test(t, func(t *testing.T) {
		up := time.Now().Add(fetchTimeout)
		s := source{fetch: func(ctx context.Context) (*catalog, error) {
			if time.Now().Before(up) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return shop, nil
		}}
		for i, want := range []struct {
			found  bool
			waited time.Duration
		}{{false, routingTimeout}, {false, 0}, {true, 0}} {
			start := time.Now()
			if found, described := s.has(t.Context(), "/shop.v1.Orders/GetOrder"); found != want.found || described != found || time.Since(start) != want.waited {
				t.Errorf("call %d: found %v after %v", i, found, time.Since(start))
			}
			time.Sleep(fetchTimeout + routingInterval)
		}
	})
}
