//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestLivePanel(t *testing.T) {
	forCases(t, map[string]func(*testing.T, *world.World){
		"together": panelAnswersTogether, "failure": panelOutlivesAMember, "review": panelIsReadyOnlyIfAllAre,
	}, func(t *testing.T, play func(*testing.T, *world.World)) { play(t, world.Live(t, realCLIs...)) })
}
