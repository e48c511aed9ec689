package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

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
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	shown := []rune(fmt.Sprintf("[%s] %s", time.Since(s.started).Truncate(time.Second), s.line))
	shown = shown[:min(len(shown), width-1)]
	fmt.Fprintf(os.Stderr, "\r%-*s", s.drawn, string(shown))
	s.drawn = len(shown)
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
