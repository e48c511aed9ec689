//go:build !linux

package proc

// CanConfine reports whether the system can enforce Spec.Writable.
func CanConfine() bool { return false }

// CanFence reports whether the system can enforce Spec.Unreadable.
func CanFence() bool { return false }
