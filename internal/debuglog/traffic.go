package debuglog

import (
	"context"
	"fmt"
	"strings"

	"coagent8/security"
)

// leastHiddenBytes keeps values such as "1" and "true" from being hidden everywhere.
const leastHiddenBytes = 8

// Traffic logs what passes between us and one CLI. Nil logs nothing.
type Traffic struct {
	destination
	// stray cleans the lines that are not JSON as one text, since a key may span several.
	stray security.Cleaner
}

// Command is a CLI that is about to start.
type Command struct {
	Path, Dir string
	Args      []string
	// Env is never logged. The values of its secrets are hidden wherever they appear.
	Env security.Env
	// Private are the arguments that the user wrote, which may hold a key of any shape.
	Private []string
}

// Start logs a command. It returns nil if the context has no log.
func Start(ctx context.Context, command Command) *Traffic {
	to := from(ctx)
	if to.log == nil {
		return nil
	}
	for _, entry := range command.Env {
		if name, value, _ := strings.Cut(entry, "="); namesSecret(name) {
			to.log.hide(value)
		}
	}
	for _, argument := range command.Private {
		if _, value, joined := strings.Cut(argument, "="); joined {
			to.log.hide(value)
		} else if !strings.HasPrefix(argument, "-") {
			to.log.hide(argument)
		}
	}
	Printf(ctx, "start in %s: %s %s", command.Dir, command.Path, strings.Join(command.Args, " "))
	return &Traffic{destination: to}
}

func (l *Log) hide(value string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(value) >= leastHiddenBytes {
		l.hidden[value] = true
	}
}

// clean is clip, after the hidden values are taken out.
func (l *Log) clean(content string, limit int) string {
	l.mu.Lock()
	for value := range l.hidden {
		content = strings.ReplaceAll(content, value, "[REDACTED]")
	}
	l.mu.Unlock()
	return clip(content, limit)
}

// wanted spares the work on a line that would be dropped.
func (t *Traffic) wanted() bool {
	if t == nil {
		return false
	}
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	return t.log.reached == 0
}

// Sent logs a line of JSON to the CLI.
func (t *Traffic) Sent(line []byte) {
	if t.wanted() {
		t.log.write(maxTrafficBytes, t.label+"> "+t.log.outline(line, false))
	}
}

// Received logs a line of JSON from the CLI, or the start of one.
func (t *Traffic) Received(line []byte) {
	if t.wanted() {
		t.log.write(maxTrafficBytes, t.label+"< "+t.log.outline(line, true))
	}
}

// Skipped logs a line from the CLI that is not JSON. Calls must not overlap.
func (t *Traffic) Skipped(line []byte) {
	switch {
	case !t.wanted():
	case strings.HasPrefix(string(line), "{"): // Broken JSON may hold a fragment.
		t.log.write(maxTrafficBytes, fmt.Sprintf("%s< (%d bytes of broken JSON)", t.label, len(line)))
	default:
		if shown := t.stray.Write(string(line) + "\n"); strings.TrimSpace(shown) != "" {
			t.log.write(maxTrafficBytes, t.label+"< (not JSON) "+shown)
		}
	}
}

// Ended logs how the CLI ended, and the end of its stderr.
func (t *Traffic) Ended(exit, stderr string) {
	if t == nil {
		return
	}
	if stderr != "" {
		t.log.write(maxFileBytes, t.label+"stderr:\n"+stderr)
	}
	t.log.write(maxFileBytes, t.label+"process ended: "+exit)
}
