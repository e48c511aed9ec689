package main

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"

	"coagent8/cmd/coagent8/internal/screen"
	"coagent8/execution"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/sessions"
)

const (
	// The board notices a new size sooner than it lists the sessions again.
	redrawInterval = 100 * time.Millisecond
	relistInterval = time.Second

	// enterBoard changes to the terminal's second screen, with no cursor. leaveBoard undoes that.
	enterBoard = "\x1b[?1049h\x1b[?25l"
	leaveBoard = "\x1b[?25h\x1b[?1049l"
)

// canRedraw trusts a Windows console only if it is the Windows Terminal.
func canRedraw() bool {
	return isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}

func (a *app) board(ctx context.Context, request execution.SessionRequest) {
	caller := execution.Caller{CommandLine: true}
	if a.json || !canRedraw() {
		a.show(a.listSessions(ctx, caller, request))
		return
	}
	request.Limit = sessions.MaxPageEvents
	listed := a.engine.ListSessions(ctx, caller, request)
	if listed.Error != nil {
		a.show(listed)
		return
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	defer awaitLeaveKey(leave)()
	a.write(os.Stdout, enterBoard)
	defer a.write(os.Stdout, leaveBoard)

	board, drawn, drawnAt := screen.Board{Colour: wantsColour()}, "", [2]int{}
	update(&board, listed)
	for a.exit == exitDone {
		board.Columns, board.Rows = sizeOf(os.Stdout)
		// Each line is erased before it is drawn, and then all below, so the whole never blinks.
		frame := "\x1b[H\x1b[K" + strings.Join(board.Lines(), "\r\n\x1b[K") + "\x1b[J"
		if size := [2]int{board.Columns, board.Rows}; frame != drawn || size != drawnAt {
			drawn, drawnAt = frame, size
			a.write(os.Stdout, frame)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(redrawInterval):
		}
		if time.Since(board.Now) >= relistInterval {
			update(&board, a.engine.ListSessions(ctx, caller, request))
		}
	}
}

// update keeps the last list if there is no new one.
func update(board *screen.Board, listed *result.Result) {
	board.Now, board.Trouble = time.Now(), strings.Join(listed.Warnings, " ")
	if list, ok := listed.Data.(jobs.List); ok {
		board.List = list
	} else if listed.Error != nil {
		board.Trouble = listed.Error.Message
	}
}

// awaitLeaveKey calls leave on q, Ctrl-C or Ctrl-D. Without a keyboard, only a signal ends the board.
func awaitLeaveKey(leave func()) (restore func()) {
	keyboard := int(os.Stdin.Fd())
	before, err := term.MakeRaw(keyboard)
	if err != nil {
		return func() {}
	}
	go func() {
		defer leave()
		for keys := make([]byte, 64); ; {
			if n, err := os.Stdin.Read(keys); err != nil || bytes.ContainsAny(keys[:n], "qQ\x03\x04") {
				return
			}
		}
	}()
	return func() { _ = term.Restore(keyboard, before) } // It fails only if the terminal is gone.
}
