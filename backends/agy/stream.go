package agy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// A stream folds agy's output into one turn's events and reply.
type stream struct {
	dir   string
	emit  func(contract.Event)
	spent func(model string, total *contract.Usage)
	// hasSchema says that a structured value was asked for.
	hasSchema bool
	running   func(model string) error
	use       func(backends.ToolCall)

	text                                wire.Answer
	usage                               *contract.Usage
	conversation, model, permissionMode string
	usedTools                           bool
	warnings                            []string
	progress
}

// progress is the part of a stream that belongs to one process.
type progress struct {
	// expected is the conversation that the process was told to resume.
	expected string
	// step is the highest index seen, and textStep the one that spoke last.
	step, textStep int
	// spoke says that there is text that is not blank. If endedAtTool is set
	// too, it was narration before a tool call.
	spoke, endedAtTool bool
	// finished says that the latest step is a message that is done.
	finished bool
	// space is white space held back, since agy ends each message with some.
	space  string
	result *result
	// structured is the JSON of the value that the result holds, if any.
	structured string
}

func newStream(turn backends.Turn) *stream {
	s := &stream{dir: turn.Dir, emit: turn.Emit, spent: turn.Report, running: turn.Running, use: turn.Use, hasSchema: len(turn.Schema) > 0, text: wire.Answer{Emit: turn.Emit}}
	s.expected = turn.Resume
	return s
}

// begin prepares for the output of a new process.
func (s *stream) begin() {
	s.progress = progress{expected: cmp.Or(s.conversation, s.expected), step: -1, textStep: -1}
}

func (s *stream) take(line wire.Line) error {
	if line.Cut {
		if line.Peek("event") == "result" || line.Peek("step_update", "step_type") == "agent_response" {
			return wire.TooLong()
		}
		return nil
	}
	var e event
	// A field of an unexpected type, as among a tool's parameters, stays empty
	// and the rest is still read. A result without a status is a failure.
	_ = json.Unmarshal(line.Data, &e)
	switch e.Event {
	case "init":
		if err := s.join(e.Conversation); err != nil {
			return err
		}
		s.model, s.permissionMode = cmp.Or(e.Init.Model, s.model), e.Init.PermissionMode
		return s.running(e.Init.Model)
	case "step_update":
		if e.Step.Type == "tool" {
			s.use(toolCall(e.Step, line.Data, s.dir))
		}
		return s.takeStep(e.Step)
	case "result":
		return s.takeResult(e.Result)
	}
	return nil
}

// join notes the conversation that agy named. Given an id that it does not
// know, agy starts a new one with only a warning.
func (s *stream) join(id string) error {
	switch {
	case id == "": // An early failure names none.
	case s.expected != "" && id != s.expected:
		return contract.Errorf(contract.SessionInvalid,
			"%s no longer has this conversation, so the turn was stopped. Start a new session.", title)
	case s.conversation == "":
		s.conversation = id
		s.emit(contract.Event{Kind: contract.EventStarted, Text: id})
	}
	return nil
}

func (s *stream) takeStep(st step) error {
	if s.conversation == "" {
		if err := s.join(st.Conversation); err != nil {
			return err
		}
	}
	if st.Type == "agent_response" && st.State == "DONE" && st.Usage != nil {
		// A subagent's requests are spent by this turn too.
		total := cmp.Or(s.usage, &contract.Usage{}).Plus(st.Usage.usage())
		s.usage = &total
		s.spent(s.model, s.usage)
	}
	if st.Conversation != "" && st.Conversation != s.conversation {
		return nil
	}
	// A command sent to the background reports its end after later steps.
	fresh := st.Index > s.step
	if s.step = max(s.step, st.Index); st.Index == s.step && slices.Contains([]string{"agent_response", "tool", "error_message"}, st.Type) {
		s.finished = st.Type == "agent_response" && st.State == "DONE"
	}
	switch st.Type {
	case "agent_response":
		return s.say(st.Index, st.Text)
	case "tool":
		s.endedAtTool = s.endedAtTool || fresh
		s.usedTools = s.usedTools || st.State == "DONE"
		if fresh || st.State == "ERROR" {
			s.report(activity(st, s.dir))
		}
	case "error_message":
		if fresh {
			s.report("retrying after an error")
		}
	}
	return nil
}

// say adds a fragment to the message of a step.
func (s *stream) say(index int, fragment string) error {
	if fragment == "" {
		return nil
	}
	if index != s.textStep {
		s.textStep, s.space = index, ""
		s.text.Break()
	}
	fragment = s.space + fragment
	words := strings.TrimRight(fragment, " \t\r\n")
	if s.space = fragment[len(words):]; len(s.space) > contract.MaxAnswer {
		return wire.TooLong()
	}
	if words != "" {
		s.spoke, s.endedAtTool = true, false
	}
	return s.text.Add(words)
}

func (s *stream) takeResult(r result) error {
	if err := s.join(r.Conversation); err != nil {
		return err
	}
	s.result = &r
	if s.hasSchema {
		if s.structured = wire.Structured(r.Structured); len(s.structured) > contract.MaxAnswer {
			return wire.TooLong()
		}
	}
	if s.spoke || s.structured != "" {
		return nil
	}
	// Nothing was streamed, so the response is all there is. Beside a refusal it
	// is narration.
	err := s.say(s.step+1, r.Response)
	s.endedAtTool = len(r.DeniedActions) > 0
	return err
}

// answered reports whether the process ended with an answer.
func (s *stream) answered() bool { return s.structured != "" || s.spoke && !s.endedAtTool }

// repeatsOldError recognises a resumed conversation whose result has an earlier
// turn's error, after a complete answer. A failure of this run shows in its steps, in
// finished_reason or on stderr. The output limit shows in none, so that one is believed.
func (s *stream) repeatsOldError(stderr string) bool {
	r := s.result
	return s.expected != "" && s.finished && s.answered() && r.Status == "ERROR" && r.FinishedReason == "" &&
		stderrError(stderr, "") == "" && codeOf(r.Error) != contract.BufferLimit
}

func (s *stream) report(activity string) {
	s.emit(contract.Event{Kind: contract.EventActivity, Text: activity})
}

// reply holds the final message of a complete turn, or else all text so far.
func (s *stream) reply(complete bool) backends.Reply {
	answer := s.text.Text()
	if complete {
		answer = cmp.Or(s.structured, s.text.Last())
	}
	return backends.Reply{Answer: answer, Conversation: s.conversation, Model: s.model, Usage: s.usage, Warnings: s.warnings}
}
