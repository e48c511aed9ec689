// Package debuglog writes the log that COAGENT8_DEBUG asks for: private, bounded
// and redacted. A log travels in a call's context, and its failures are silent.
package debuglog

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"coagent8/internal/text"
	"coagent8/security"
)

const (
	maxFileBytes = 4 << 20
	// maxTrafficBytes leaves room for the steps, which say how the call ended.
	maxTrafficBytes = 3 << 20
	maxEntryBytes   = 4 << 10
	// longestSecret is how far past a cut the text is still cleaned.
	longestSecret = 8 << 10
	// noticeRoom is kept for the line that says that the log is full.
	noticeRoom = 100
)

// Log is one call's file. It is safe for concurrent use, and nil is no log.
type Log struct {
	path string

	mu   sync.Mutex
	file *os.File
	size int
	// reached is the highest limit that an entry has run into.
	reached int
	// parts counts the uses of Part.
	parts int
	// hidden are values known to be secret, whatever their shape.
	hidden map[string]bool
}

// Path names the file, or is "" if there is none.
func (l *Log) Path() string {
	if l == nil {
		return ""
	}
	return l.path
}

// Close ends the log. Later entries are dropped.
func (l *Log) Close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.file.Close()
}

// write adds an entry if the file then stays within limit.
func (l *Log) write(limit int, entry string) {
	entry = strings.ReplaceAll(strings.TrimSpace(l.clean(entry, maxEntryBytes)), "\n", "\n\t")
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit <= l.reached {
		return
	}
	at := time.Now().Format("15:04:05.000 ")
	if l.size+len(at)+len(entry)+noticeRoom > limit {
		if l.reached, entry = limit, "the log is full"; limit < maxFileBytes {
			entry = "the log is nearly full: further traffic is left out"
		}
	}
	written, _ := l.file.WriteString(at + entry + "\n")
	l.size += written
}

// clip cuts after cleaning, so that the cut cannot disguise a secret.
func clip(content string, limit int) string {
	head := text.Head(content, limit+longestSecret)
	if len(head) == len(content) {
		return text.Clip(security.Clean(content), limit)
	}
	// What a Cleaner holds back may be the start of a secret.
	return text.Head(new(security.Cleaner).Write(head), limit) + "..."
}

// destination is what a context carries.
type destination struct {
	log   *Log
	label string
}

type contextKey struct{}

func from(ctx context.Context) destination {
	to, _ := ctx.Value(contextKey{}).(destination)
	return to
}

// With returns a context whose entries go to log.
func With(ctx context.Context, log *Log) context.Context {
	if log == nil {
		return ctx
	}
	return context.WithValue(ctx, contextKey{}, destination{log: log})
}

// Part returns a context whose entries start with name and a number, which tell
// apart work that runs at once.
func Part(ctx context.Context, name string) context.Context {
	to := from(ctx)
	if to.log == nil {
		return ctx
	}
	to.log.mu.Lock()
	defer to.log.mu.Unlock()
	to.log.parts++
	to.label += fmt.Sprintf("[%s %d] ", name, to.log.parts)
	return context.WithValue(ctx, contextKey{}, to)
}

// Printf adds an entry to the context's log, if it has one. Each entry is redacted
// alone, so it must not hold a fragment of a streamed text.
func Printf(ctx context.Context, format string, args ...any) {
	if to := from(ctx); to.log != nil {
		to.log.write(maxFileBytes, to.label+fmt.Sprintf(format, args...))
	}
}
