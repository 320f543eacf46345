package call

import "strings"

// SplitMethod takes apart the name of a gRPC method, such as shop.v1.Orders/GetOrder. A service is told from any
// other word before a slash by its package or its capital letter.
func SplitMethod(tool string) (service, method string, ok bool) {
	service, method, _ = strings.Cut(tool, "/")
	foreign := func(r rune) bool {
		return r != '_' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if service == "" || method == "" || strings.Contains(method, ".") || strings.ContainsFunc(service+method, foreign) {
		return "", "", false
	}
	return service, method, strings.Contains(service, ".") || 'A' <= service[0] && service[0] <= 'Z'
}
