//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestLiveReviewVerdicts(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		for name, c := range verdictCases() {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				c.play(t, world.Live(t, cli), cli)
			})
		}
	})
}

func TestLiveReviewReadsWhatIsStaged(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) { reviewsWhatIsStaged(t, world.Live(t, cli)) })
}

func TestLiveReviewRepairsAnAnswer(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) { repairsAnAnswer(t, world.Live(t, cli)) })
}

// Each round has a checkout of its own, so the CLI must resume in another folder.
func TestLiveReviewFollowsUp(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) { followsUpOnWhatIsStaged(t, world.Live(t, cli)) })
}
