package target

import (
	"net/netip"
	"strconv"
	"strings"
)

// remitPort is where Remit listens by default.
const remitPort = ":7420"

// maxHost leaves room for the longest host name and a port.
const maxHost = 300

// Origin returns the scheme, host and port that a browser reads in a web URL, or "" if it is no such URL.
func Origin(url string) string {
	scheme := Scheme(url)
	authority, _ := splitAuthority(url, `/\?#`)
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	host := canonicalHost(authority)
	if scheme != "http" && scheme != "https" || host == "" || len(host) > maxHost || strings.ContainsAny(host, " /*") {
		return ""
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	_, digits, _ := strings.Cut(authority[strings.LastIndexByte(authority, ']')+1:], ":")
	port, err := strconv.ParseUint(digits, 10, 16)
	switch {
	case digits == "", scheme == "http" && port == 80, scheme == "https" && port == 443:
		return scheme + "://" + host
	case err != nil:
		return ""
	}
	return scheme + "://" + host + ":" + strconv.FormatUint(port, 10)
}

// IsLoopback reports whether an Origin is on the browser's own machine.
func IsLoopback(origin string) bool {
	authority, _ := splitAuthority(origin, "/")
	host := canonicalHost(authority)
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

// IsRemit reports whether an Origin is Remit's own.
func IsRemit(origin string) bool {
	return IsLoopback(origin) && strings.HasSuffix(origin, remitPort)
}
