package proc

import (
	"io"
	"strings"
	"testing"
)

// The open write end stands for a process that escaped the tree.
func TestOutputEndsThoughAWriterRemains(t *testing.T) {
	t.Parallel()
	for _, written := range []string{"", "last words"} {
		ours, escapee, err := pipeFromChild()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { closeFiles(ours, escapee) })
		if _, err := io.Copy(escapee, strings.NewReader(written)); err != nil {
			t.Fatal(err)
		}
		finishOutput(ours)
		if got, err := io.ReadAll(&output{pipe: ours}); string(got) != written || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, written)
		}
	}
}
