package proc

import (
	"errors"
	"io"
	"io/fs"
	"testing"
)

func TestAConfinedProcessInheritsNothingOfOurs(t *testing.T) {
	t.Parallel()
	spec := Shell(`echo "$A$GOMAXPROCS"; for fd in 3 4 5 6 7; do test -e /proc/$$/fd/$fd && echo $fd; done; exit 7`)
	spec.Env, spec.Writable = []string{"A=a"}, []string{t.TempDir()}
	process, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Close()
	if output, err := io.ReadAll(process.Stdout); string(output) != "a\n" || process.Exit().Code != 7 {
		t.Errorf("output %q (%v), %v", output, err, process.Exit())
	}
}

func TestAMissingProgramFailsAConfinedStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if _, err := Start(Spec{Path: dir + "/missing", Writable: []string{dir}}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
