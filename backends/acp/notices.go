package acp

import (
	"regexp"
	"strings"
	"sync"

	"coagent8/backends/internal/wire"
)

// An agent with profile.notices sends each as one whole chunk, marked only by its
// first word. A model's chunk can look the same, but more of its text then follows
// at once. So such a chunk is held until the next update tells which it was.
var (
	noticeStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(Info|Warning|Error): \S`) })
	// routineNotice is not worth a warning. A path follows each edit.
	routineNotice = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^Info: (Disabled tools: |Unknown tool name|Operation cancelled|/|[A-Za-z]:\\|.*Retrying\.\.\.$)`)
	})
)

// sift passes on only what the model said.
func (p *progress) sift(text string) error {
	if !p.notices || !noticeStart().MatchString(text) {
		held := p.held
		p.held = ""
		return p.add(held + text)
	}
	p.settle()
	if !routineNotice().MatchString(text) {
		// Many notices start with Info, and hardly any answer does.
		if p.held = text; strings.HasPrefix(text, "Info: ") {
			p.settle()
		}
		return nil
	}
	if strings.HasSuffix(text, "Retrying...") {
		p.report("retrying the model request")
	} else if !strings.HasPrefix(text, "Info: Operation cancelled") {
		return nil
	}
	// What the model had begun is void.
	p.answer.Break()
	p.answered = false
	return nil
}

// settle takes the held chunk for a notice.
func (p *progress) settle() {
	if failure, ok := strings.CutPrefix(p.held, "Error: "); ok {
		p.answer.Break()
		p.failure = failure
	} else if p.held != "" && len(p.noticed) < maxUnasked {
		p.noticed = append(p.noticed, wire.Excerpt(p.held))
	}
	p.held = ""
}
