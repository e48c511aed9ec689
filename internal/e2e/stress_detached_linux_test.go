//go:build stress

package e2e

import "testing"

func TestStressDetachedWorkKilledAt50Points(t *testing.T) { killDetachedWork(t, 50) }
