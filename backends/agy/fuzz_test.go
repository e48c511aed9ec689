package agy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

func FuzzStream(f *testing.F) {
	recordings, _ := filepath.Glob("testdata/*.txt")
	for _, name := range recordings {
		recording, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(recording))
	}
	f.Fuzz(func(t *testing.T, output string) {
		s := newStream(backends.Turn{Dir: "/w", Schema: []byte(`{}`), Emit: func(contract.Event) {}})
		s.begin()
		var stderr strings.Builder
		for line := range strings.Lines(output) {
			if said, ok := strings.CutPrefix(line, "stderr "); ok {
				stderr.WriteString(said)
			} else if s.result == nil {
				_ = s.take(wire.Line{Data: []byte(line), Cut: true})
				if err := s.take(wire.Line{Data: []byte(line)}); err != nil {
					if !contract.IsCoded(err) {
						t.Fatalf("an error without a code: %v", err)
					}
					return
				}
			}
		}
		if s.result != nil && s.result.failure(stderr.String(), time.Now()) == nil && s.answered() && strings.TrimSpace(s.reply(true).Answer) == "" {
			t.Fatal("success without an answer")
		}
	})
}
