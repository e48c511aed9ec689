package acp

import (
	"regexp"
	"strings"
	"sync"

	"coagent8/backends/internal/wire"
)

const (
	// maxHeld is more notices than an agent sends in a row.
	maxHeld    = 100
	maxNoticed = 5
)

// An agent with profile.notices sends each as one whole chunk, marked only by its
// first word. A model's chunk can look the same, so such a chunk is held until a later
// update tells which it was. A usage_update precedes each request to the model.
var (
	noticeStart = pattern(`^(Info|Warning|Error): \S`)
	// An error and an interruption are the only notices that come amid the model's text.
	interruption = pattern(`^Info: (Operation cancelled|.*Retrying\.\.\.$)`)
	// These are not worth a warning. A path follows each edit.
	toolsNotice = pattern(`^Info: (Disabled tools: |Unknown tool name)`)
	pathNotice  = pattern(`^Info: (/|[A-Za-z]:\\)`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func isError(text string) bool { return strings.HasPrefix(text, "Error: ") }

// sift passes on only what the model said.
func (p *progress) sift(text string) error {
	amid := p.speaking && len(p.held) == 0
	if p.notices && len(p.held) < maxHeld && noticeStart().MatchString(text) && (!amid || isError(text) || interruption().MatchString(text)) {
		if strings.HasSuffix(text, "Retrying...") {
			p.report("retrying the model request")
		}
		p.held = append(p.held, text)
		return nil
	}
	// The model's text follows at once. No error allows that, and no message starts with a space.
	chunks := p.held
	chunks, p.held = append(chunks, text), nil
	for i, chunk := range chunks {
		if i+1 < len(chunks) && !p.speaking && !isError(chunk) && !strings.HasPrefix(chunks[i+1], " ") {
			p.note(chunk)
		} else if err := p.add(chunk); err != nil {
			return err
		}
	}
	return nil
}

// settle ends the model's message, and takes the held chunks for notices.
func (p *progress) settle() {
	for _, notice := range p.held {
		switch {
		case isError(notice):
			p.answer.Break()
			p.dismissFailure()
			p.failure = strings.TrimPrefix(notice, "Error: ")
		case interruption().MatchString(notice):
			// What the model had begun is void.
			p.answer.Break()
			p.answered = false
		case toolsNotice().MatchString(notice), p.usingTools && pathNotice().MatchString(notice):
		default:
			p.note(notice)
		}
	}
	p.held, p.speaking = nil, false
}

// dismissFailure is for an error that did not end the turn.
func (p *progress) dismissFailure() {
	if p.failure != "" {
		p.note("Error: " + p.failure)
	}
	p.failure = ""
}

// note keeps a notice for the warnings, since it may have been the model's text.
func (p *progress) note(notice string) {
	if len(p.noticed) < maxNoticed {
		p.noticed = append(p.noticed, wire.Excerpt(notice))
	} else if len(p.noticed) == maxNoticed {
		p.noticed = append(p.noticed, "(more notices, left out)")
	}
}
