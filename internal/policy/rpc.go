package policy

import (
	"strings"

	"github.com/remit/remit/internal/call"
)

// endOfUpstream returns the index of the slash that follows a tool pattern's upstream, or -1. The slash after a gRPC
// service in a package, as in shop.v1.Orders/GetOrder, is part of the tool's name.
func endOfUpstream(pattern string) int {
	last := strings.LastIndexByte(strings.TrimSuffix(pattern, call.ReadResource.Name), '/')
	if last < 0 {
		return -1
	}
	before := strings.LastIndexByte(pattern[:last], '/')
	if isService(pattern[before+1:last]) && !strings.HasSuffix(pattern, "/") {
		return before
	}
	return last
}

func isService(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	return dot >= 0 && dot+1 < len(word) && 'A' <= word[dot+1] && word[dot+1] <= 'Z'
}

// fitMethod lets a gRPC method go by its own name. Where a service stands in the upstream's place the pattern only
// touches, since a server can give its services any name.
func (t toolPattern) fitMethod(upstream, tool string) fit {
	service, method, ok := call.SplitMethod(tool)
	switch {
	case !ok && isService(upstream): // a rule against it was read as one against a service
		return min(t.upstream.fit(upstream), t.name.fit(upstream+"/"+tool), touches)
	case !ok:
		return misses
	}
	service = strings.TrimPrefix(service, ".")
	short := service[strings.LastIndexByte(service, '.')+1:]
	asService := best([]string{service, short, upstream + "/" + service, upstream + "/" + short}, t.upstream.fit)
	return min(max(t.upstream.fit(upstream), min(asService, touches)), t.name.fit(method))
}
