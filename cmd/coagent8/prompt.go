package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"coagent8/execution"
)

// keyboard is a person at a terminal.
type keyboard struct {
	lines  *bufio.Reader
	screen *os.File
}

// findKeyboard returns nil if nobody would see a question. In a Git hook or a
// pipeline standard input is taken, and the terminal itself is read instead: so
// piped text never answers a question.
func findKeyboard() *keyboard {
	if !isTerminal(os.Stderr) {
		return nil
	}
	if isTerminal(os.Stdin) {
		return &keyboard{bufio.NewReader(os.Stdin), os.Stderr}
	}
	if runtime.GOOS == "windows" {
		console, err := os.Open("CONIN$")
		if err != nil {
			return nil
		}
		return &keyboard{bufio.NewReader(console), os.Stderr}
	}
	// The question goes there too: a hook manager's stand-in terminal shows nothing until we have ended.
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return &keyboard{bufio.NewReader(terminal), terminal}
}

// prompt returns the word typed, in lower case. ok is false if none came.
func (k *keyboard) prompt(ctx context.Context, question string) (word string, ok bool) {
	fmt.Fprint(k.screen, question)
	line, err := await(ctx, func() (string, error) { return k.lines.ReadString('\n') })
	if err != nil {
		fmt.Fprintln(k.screen)
	}
	return strings.ToLower(strings.TrimSpace(line)), err == nil
}

func (k *keyboard) approve(ctx context.Context, question execution.Question) execution.Answer {
	choices := "[o]nce or [N]o"
	if question.Rememberable {
		choices = "[o]nce, [a]lways or [N]o"
	}
	fmt.Fprintln(k.screen, question.Text)
	for {
		switch word, ok := k.prompt(ctx, "Approve? "+choices+": "); {
		case !ok:
			return execution.Unanswered
		case word == "" || word == "n" || word == "no":
			return execution.No
		case word == "o" || word == "once" || word == "y" || word == "yes":
			return execution.Once
		case question.Rememberable && (word == "a" || word == "always"):
			return execution.Always
		}
	}
}
