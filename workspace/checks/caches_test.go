package checks

import "testing"

func TestAPathIsNotTakenForATool(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{
		"go test ./...":                  true,
		"cd a&&sh -c 'go vet'":           true,
		"CGO_ENABLED=0 ./tools/go build": true,
		"env /usr/local/bin/go test":     true,
		"ls $HOME/go":                    false,
		`GOPATH="$HOME"/go make`:         false,
		"$HOME/go/bin/linter":            false,
	} {
		if got := surveyNeeds(Options{Dir: t.TempDir(), Commands: []string{command}}).any("go"); got != want {
			t.Errorf("%s needs Go: got %t", command, got)
		}
	}
}
