package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"coagent8/cmd/coagent8/internal/screen"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func inColour(file *os.File) bool { return isTerminal(file) && wantsColour() }

// sizeOf is 80 by 24 for what is no terminal, or does not say.
func sizeOf(file *os.File) (columns, rows int) {
	columns, rows, err := term.GetSize(int(file.Fd()))
	if err != nil || columns < 2 {
		return 80, 24
	}
	return columns, rows
}

// statusLine shows elapsed time and the present activity on one line of a
// terminal's standard error. It uses no escape codes, so old consoles cope.
type statusLine struct {
	started time.Time
	stop    chan struct{}

	mu     sync.Mutex
	line   string
	drawn  int
	hidden bool
}

// startStatus shows nothing unless standard error is a terminal.
func startStatus() *statusLine {
	s := &statusLine{started: time.Now(), stop: make(chan struct{}), line: "working"}
	if !isTerminal(os.Stderr) {
		return s
	}
	go func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				s.draw()
			case <-s.stop:
				return
			}
		}
	}()
	return s
}

func (s *statusLine) set(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line = line
}

func (s *statusLine) draw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hidden {
		return
	}
	columns, _ := sizeOf(os.Stderr)
	shown := screen.Fit(fmt.Sprintf("[%s] %s", time.Since(s.started).Truncate(time.Second), s.line), columns-1)
	width := screen.Width(shown)
	// The window may have shrunk, and a line that wraps cannot be drawn over.
	fmt.Fprint(os.Stderr, "\r", shown, strings.Repeat(" ", max(0, min(s.drawn, columns-1)-width)))
	s.drawn = width
}

// erase needs s.mu.
func (s *statusLine) erase() {
	if s.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\r%s\r", strings.Repeat(" ", s.drawn))
		s.drawn = 0
	}
}

// pause clears the line, until resume is called.
func (s *statusLine) pause() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden = true
	s.erase()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hidden = false
	}
}

func (s *statusLine) close() {
	s.pause()
	close(s.stop)
}
