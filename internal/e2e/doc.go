// Package e2e tests the real binary, as a user runs it.
package e2e
