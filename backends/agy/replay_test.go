package agy

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/security"
)

// TestMain makes the test binary a CLI that plays a file of testdata.
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "replay" {
		if err := play(os.Args[2], os.Args[3], os.Args[4:]); err != nil {
			panic(err)
		}
		return
	}
	m.Run()
}

// A launch is what one process was given.
type launch struct {
	Args           []string
	Stdin, Updater string
}

func play(recording, logs string, args []string) error {
	stdin, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	earlier, err := os.ReadDir(logs)
	if err != nil {
		return err
	}
	entry, err := json.Marshal(launch{args, string(stdin), os.Getenv("AGY_CLI_DISABLE_AUTO_UPDATE")})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(logs, strconv.Itoa(len(earlier))), entry, 0o600); err != nil {
		return err
	}
	text, err := os.ReadFile(recording)
	if err != nil {
		return err
	}
	for line := range strings.Lines(strings.Split(string(text), "restart\n")[len(earlier)]) {
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "stderr":
			fmt.Fprint(os.Stderr, rest)
		case "exit":
			code, _ := strconv.Atoi(strings.TrimSpace(rest))
			os.Exit(code)
		default:
			fmt.Print(line)
		}
	}
	return nil
}

// replayed is all that came of a recording.
type replayed struct {
	backends.Reply
	err      error
	activity []string
	launches []launch
}

func replay(t *testing.T, name string, turn backends.Turn) replayed {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	recording, err := filepath.Abs(filepath.Join("testdata", name+".txt"))
	must(t, err)
	logs := t.TempDir()
	cli := backends.CLI{
		Path: self,
		Args: []string{"replay", recording, logs},
		Env:  security.Env{"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()},
	}

	var out replayed
	turn.Dir, turn.Scratch, turn.Grace = t.TempDir(), t.TempDir(), 10*time.Second
	turn.Emit = func(event contract.Event) {
		if event.Kind == contract.EventActivity {
			out.activity = append(out.activity, event.Text)
		}
	}
	out.Reply, out.err = New().Run(t.Context(), cli, turn)

	entries, err := os.ReadDir(logs)
	must(t, err)
	out.launches = make([]launch, len(entries))
	for i, entry := range entries {
		data, err := os.ReadFile(filepath.Join(logs, entry.Name()))
		must(t, err)
		must(t, json.Unmarshal(data, &out.launches[i]))
	}
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codeIn(err error) contract.Code {
	if err == nil {
		return ""
	}
	return contract.AsError(err).Code
}
