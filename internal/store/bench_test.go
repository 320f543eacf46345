package store

import (
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/remit/remit/internal/ledger"
)

// increment adds one to a counter record.
func increment(tx ledger.Tx, key string) error {
	value, err := tx.Get("test", key)
	if err != nil {
		return err
	}
	count, _ := strconv.Atoi(string(value))
	return tx.Put("test", key, strconv.AppendInt(nil, int64(count+1), 10), time.Now().Add(time.Hour))
}

// allowedRead returns a function that does what the gate asks of the store for one small allowed read.
func allowedRead(b *testing.B, s *Store, d ledger.Durability) func() {
	decided, answered := decision("0123456789abcdef"), output("0123456789abcdef")
	return func() {
		err := s.Update(b.Context(), d, func(tx ledger.Tx) error {
			if _, err := tx.Get("trail", "rarely changed"); err != nil {
				return err
			}
			if err := increment(tx, "calls"); err != nil {
				return err
			}
			return tx.Append(decided)
		})
		if err != nil {
			b.Error(err)
		}
		s.AppendSoon(answered)
	}
}

func BenchmarkCall(b *testing.B) {
	for name, fresh := range makers {
		b.Run(name, func(b *testing.B) { benchmarkCall(b, fresh) })
	}
}

func benchmarkCall(b *testing.B, fresh maker) {
	for name, d := range map[string]ledger.Durability{"committed": ledger.Committed, "synced": ledger.Synced} {
		b.Run(name, func(b *testing.B) {
			run := allowedRead(b, open(b, fresh(b)), d)
			var times []time.Duration
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				run()
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
		})
		b.Run(name+"-32-callers", func(b *testing.B) {
			run := allowedRead(b, open(b, fresh(b)), d)
			b.SetParallelism(max(1, 32/runtime.GOMAXPROCS(0)))
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					run()
				}
			})
		})
	}
}

// BenchmarkPoll does what a held call does ten times a second.
func BenchmarkPoll(b *testing.B) {
	for name, fresh := range makers {
		b.Run(name, func(b *testing.B) {
			s := open(b, fresh(b))
			put(b, s, "approval", "pending", never)
			for b.Loop() {
				check(b, s.View(b.Context(), func(r ledger.Reader) error {
					if _, err := r.Get("test", "approval"); err != nil {
						return err
					}
					_, err := r.List("grant", "principal/")
					return err
				}))
			}
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	appendCalls(b, open(b, dir), "c", 1)
	for b.Loop() {
		s, err := Open(b.Context(), dir)
		check(b, err)
		check(b, s.Close())
	}
}
