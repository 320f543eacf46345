// Package e2e tests the remit binary from outside, as clients, servers and people use it.
package e2e
