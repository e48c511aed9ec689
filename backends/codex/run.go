package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

type turnParams struct {
	ThreadID string      `json:"threadId"`
	Input    []textInput `json:"input"`
	Effort   string      `json:"effort,omitempty"`
	// Schema lasts one turn, and Codex does not check the answer against it.
	Schema json.RawMessage `json:"outputSchema,omitempty"`
}

type textInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type interruptParams struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId"`
}

// run is one turn in one process.
type run struct {
	*client
	turn     backends.Turn
	progress *progress
	// prompt is nil until the prompt has been sent.
	prompt *call
}

func (backend) Run(ctx context.Context, cli backends.CLI, turn backends.Turn) (backends.Reply, error) {
	if ctx.Err() != nil {
		return backends.Reply{}, context.Cause(ctx)
	}
	// Codex does not check a thread's directory.
	if info, err := os.Stat(turn.Dir); err != nil || !info.IsDir() {
		return backends.Reply{}, contract.Errorf(contract.WorkspaceInvalid,
			"The workspace %s is not a folder that can be opened. Name one that exists.", turn.Dir)
	}
	// The process starts outside the workspace, whose configuration it would
	// load before any thread could distrust it.
	c, err := connect(ctx, cli, turn.Scratch, turn.Hold)
	if err != nil {
		return backends.Reply{}, err
	}
	r := &run{client: c, turn: turn, progress: newProgress(turn.Emit)}
	c.notified, r.progress.spent, r.progress.running = r.progress.notified, turn.Report, turn.Running
	r.progress.use = turn.Use
	if err = r.openThread(ctx, cli); err == nil {
		err = r.converse(ctx)
	}
	if r.progress.outcome != nil {
		c.Finish(turn.Grace)
	} else {
		c.Abort(turn.Grace, r.interrupt)
	}
	if turn.Write {
		sweep(turn.Dir)
	}
	return r.progress.reply(err), err
}

// openThread returns nil only once Codex has confirmed the profile and shown
// that its sandbox starts.
func (r *run) openThread(ctx context.Context, cli backends.CLI) error {
	askedSettings, askedRequirements := r.askSettings(), r.askRequirements()
	triedSandbox := r.trySandbox(r.turn.Dir)
	version, err := r.version(ctx)
	if contract.HasCode(err, contract.ProcessError) {
		return cmp.Or(r.explainStart(r.turn.Probe.Version), err)
	} else if err != nil {
		return err
	}
	user, err := r.settings(ctx, askedSettings)
	if err != nil {
		return err
	}
	if err := r.signIn(ctx, cli); err != nil {
		return err
	}
	rules := ruleSources{version: version, layers: user.layers}
	if rules.unmanaged, err = r.unmanaged(ctx, askedRequirements); err != nil {
		return err
	}
	// A worker's turn is long, so it always pays for the denial.
	noRules := !r.turn.Write && rules.noneFor(r.turn.Dir)
	params, confirm := readOnlyThread(r.turn, user, cli.Env, noRules), threadReply.confirmReadOnly
	if r.turn.Write {
		worker, err := wire.NewWorker(r.turn)
		if err != nil {
			return err
		}
		params.allowWriting(worker)
		if err := params.setVariables(worker, r.turn, cli.Env); err != nil {
			return err
		}
		confirm = func(opened threadReply) error { return opened.confirmWriting(r.turn.Dir, worker.Writable...) }
	}
	method := "thread/start"
	if r.turn.Resume != "" {
		method = "thread/resume"
	}
	var opened threadReply
	if err := r.await(ctx, r.request(method, params), &opened); err != nil {
		return err
	}
	switch id := opened.Thread.ID; {
	case id == "":
		return contract.Errorf(contract.ProtocolError, "Codex did not name its conversation. %s", updateHint)
	case r.turn.Resume != "" && id != r.turn.Resume:
		return sessionInvalid("")
	}
	if err := confirm(opened); err != nil {
		return err
	}
	if r.turn.Called != nil {
		r.progress.unseen.follow(opened.Thread.Path)
	}
	// Codex read its rules after we looked for them.
	if noRules && !rules.noneFor(r.turn.Dir) {
		return contract.Errorf(contract.SandboxUnavailable,
			"Codex's command rules changed while the turn was starting, so it was refused. Try again.")
	}
	if err := r.confirmSandbox(ctx, triedSandbox); err != nil {
		return err
	}
	if err := r.turn.Running(opened.Model); err != nil {
		return err
	}
	r.progress.effort = cmp.Or(r.turn.Effort, opened.Effort, r.turn.Probe.DefaultEfforts[opened.Model])
	r.progress.opened(opened.Thread.ID, opened.Model)
	return nil
}

func (r *run) converse(ctx context.Context) error {
	r.prompt = r.request("turn/start", turnParams{
		ThreadID: r.progress.thread,
		Input:    []textInput{{Type: "text", Text: r.turn.Prompt}},
		Effort:   r.turn.Effort,
		Schema:   r.turn.Schema,
	})
	err := r.await(ctx, r.prompt, &struct{}{})
	for err == nil && r.progress.outcome == nil {
		err = r.step(ctx)
	}
	if err != nil {
		return err
	}
	return r.progress.verdict()
}

// interrupt stops the turn in Codex's own way, which leaves the conversation fit
// to resume.
func (r *run) interrupt(ctx context.Context) {
	if r.prompt == nil {
		return
	}
	p := r.progress
	p.stopping = true
	// An interrupt that comes before turn/started is refused, and the turn runs on.
	for p.turn == "" {
		if r.prompt.reply != nil && r.prompt.reply.Error != nil || r.step(ctx) != nil {
			return
		}
	}
	r.request("turn/interrupt", interruptParams{ThreadID: p.thread, TurnID: p.turn})
	for p.outcome == nil {
		if r.step(ctx) != nil {
			return
		}
	}
}
