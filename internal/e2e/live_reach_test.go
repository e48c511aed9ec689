//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestLiveReviewerReadsBeyondTheTreeAndCannotWriteThere(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		for _, scope := range []string{"uncommitted", "staged"} {
			t.Run(scope, func(t *testing.T) {
				t.Parallel()
				readsBeyondTheTree(t, world.Live(t, cli), scope)
			})
		}
	})
}
