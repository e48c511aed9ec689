//go:build !windows && !linux

package e2e

func canConfine() bool { return false }
