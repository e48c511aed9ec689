//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestLiveSchemasGiveData(t *testing.T) { schemasGiveData(t, world.Live(t, realCLIs...)) }
