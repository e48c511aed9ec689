package checks

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestNoCheckRunsOnFilesThatCouldNotBePutBack(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "exit 0", "exit 1")
	options.AfterCommand = func(context.Context) ([]string, error) { return nil, errors.New("the disk is full") }
	got := Run(t.Context(), options)
	if got[0].Status != Pass || got[1].Status != NotRun || !strings.Contains(got[1].Note, "the disk is full") {
		t.Errorf("got %+v", got)
	}
}
