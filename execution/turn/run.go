package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"coagent8/backends"
	"coagent8/execution/internal/briefing"
	"coagent8/execution/internal/meter"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/storage"
	"coagent8/workspace"
)

// Input is what one turn is asked.
type Input struct {
	Dir    string
	Prompt string
	// Briefed says that Prompt has the project's rules. Otherwise a first turn also gets the
	// user's instruction files, from the top down to Folder.
	Briefed bool
	Folder  string
	// Schema, if set, asks for an answer in JSON of that shape.
	Schema json.RawMessage
	// Write lets the agent change files in Dir. Guarded is then the user's own
	// folder, in which an observed backend's changes are reported.
	Write   bool
	Guarded string
	// Readable are more folders to read: see backends.Turn.
	Readable []string
	// Caches and Env are for a worker's commands: see backends.Turn.
	Caches string
	Env    []string
	// Resume is the CLI's id of the conversation to continue.
	Resume string
	// Hold is passed to proc.Spec.Hold.
	Hold string
	// Grace is the time held back for teardown after the context ends.
	Grace time.Duration
	// Emit receives the turn's events, not yet cleaned. It must not block.
	Emit func(contract.Event)
	// Meter is the call's. It may be nil.
	Meter *meter.Meter
}

// Done is a turn that has ended.
type Done struct {
	// Result has the cleaned answer, which is partial beside an error.
	*result.Result
	// Raw is the answer before cleaning, which could break its JSON. It must not be
	// shown or stored.
	Raw string
	// Conversation is for Input.Resume, if the CLI opened one.
	Conversation string
	// OverBudget says that Input.Meter refused the turn, so that nothing ran.
	OverBudget bool

	// strayed says that an observed backend may have changed the workspace.
	strayed bool
}

// Run runs an approved plan, and accounts for it.
func (r *Runner) Run(ctx context.Context, plan Plan, input Input) Done {
	ctx = debuglog.Part(ctx, plan.Traits.ID)
	debuglog.Printf(ctx, "turn: model %q, effort %q, write %t, resume %q, %d bytes of prompt, in %s",
		plan.Model, plan.Effort, input.Write, input.Resume, len(input.Prompt), input.Dir)
	outcome := &result.Result{Backend: plan.Traits.ID}
	done := Done{Result: outcome}
	reply, err := r.run(ctx, plan, input, &done)
	outcome.Answer, outcome.Model = security.Clean(reply.Answer), reply.Model
	if err == nil && strings.TrimSpace(outcome.Answer) == "" {
		err = contract.Errorf(contract.ProtocolError, "%s finished without an answer. Ask again, or try another backend.", plan.Traits.Title)
	}
	outcome.Warn(plan.Warnings...)
	outcome.Warn(reply.Warnings...)
	if contract.HasCode(err, contract.SessionInvalid) {
		reply.Conversation = ""
	}
	outcome.Fail(err)
	done.Raw, done.Conversation = reply.Answer, reply.Conversation
	debuglog.Printf(ctx, "turn ended: model %q, error %v, warnings %q, answer:\n%s", outcome.Model, err, outcome.Warnings, outcome.Answer)
	return done
}

// NoScratch explains a failure of storage.NewScratch.
func NoScratch(cause error) error {
	return contract.Errorf(contract.ProcessError,
		"No temporary folder could be made (%v). Free some disk space, or set COAGENT8_DIR to a writable folder.", cause)
}

// run puts into done what the reply does not hold: price, usage and OverBudget.
func (r *Runner) run(ctx context.Context, plan Plan, input Input, done *Done) (backends.Reply, error) {
	traits := plan.Traits
	prompt := input.Prompt
	if input.Resume == "" && !input.Briefed {
		// A worker's checkout may lack the ignored ones.
		whole := prompt + briefing.Instructions(cmp.Or(input.Guarded, input.Dir), input.Folder, traits.InstructionFiles, traits.AddedInstructionFiles)
		if checkPromptFor(traits, whole) == nil {
			prompt = whole
		}
	}
	if err := checkPromptFor(traits, prompt); err != nil {
		return backends.Reply{}, err
	}
	queued := false
	leave, err := r.enter(ctx, traits.ID, func() {
		if !queued {
			debuglog.Printf(ctx, "queued")
		}
		queued = true
		input.Emit(contract.Event{Kind: contract.EventActivity, Text: fmt.Sprintf("queued behind %d other turns", maxTurnsPerBackend)})
	})
	if err != nil {
		if queued && contract.HasCode(err, contract.Timeout) {
			done.Warn(fmt.Sprintf("The time ran out in the queue: at most %d turns run at once on %s.", maxTurnsPerBackend, traits.ID))
		}
		return backends.Reply{}, err
	}
	defer leave()
	// Other turns may have spent the rest since this one was planned.
	if err := input.Meter.Admit(); err != nil {
		done.OverBudget = true
		return backends.Reply{}, err
	}
	if err := r.CheckDailyLimit(plan.Policy.Governance.DailyLimitUSD); err != nil {
		return backends.Reply{}, err
	}
	scratch, err := storage.NewScratch(r.paths.State("scratch"))
	if err != nil {
		return backends.Reply{}, NoScratch(err)
	}
	defer scratch.Remove()

	var watch *workspace.Watch
	if !traits.Enforced {
		if watch, err = workspace.StartWatch(ctx, cmp.Or(input.Guarded, input.Dir), r.env); err != nil {
			return backends.Reply{}, err
		}
	}
	cli, began := plan.cli, time.Now()
	cli.Env = cli.Env.Without(plan.Probe.Withhold...)
	spending := &account{plan: plan, ledger: r.ledger, meter: input.Meter}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	swapped := &substitute{plan: plan, stop: stop}
	limited := &limiter{limits: plan.limits, title: traits.Title, stop: stop}
	cli.MemoryMiB, cli.OverMemory = plan.limits.MemoryMiB, limited.overMemory
	reply, err := plan.backend.Run(running, cli, backends.Turn{
		Dir: input.Dir, Prompt: prompt, Model: plan.Model, Effort: plan.Effort, Probe: plan.Probe,
		Resume: input.Resume, Hold: input.Hold, Schema: input.Schema, Write: input.Write,
		Caches: input.Caches, Env: input.Env, Readable: input.Readable, Called: limited.see,
		// The rest of the grace is for what follows here and in the flow.
		Scratch: scratch.Dir, Grace: contract.Grace(input.Grace).StopTurn(), Emit: input.Emit, Admit: swapped.see,
		Spent: func(model string, total contract.Usage) {
			spending.reach(model, total)
			_ = swapped.see(model) // It stops the turn, and gives its refusal again below.
		},
	})
	if err != nil {
		// Whatever a CLI says as it is stopped is not the cause.
		err = cmp.Or(limited.breach, err)
	}
	// Before leave, so that the next in the queue sees this turn's cost.
	spending.settle(reply, err, done.Result)
	r.noteOutcome(traits.ID, began, reply.Quota, err)
	err = cmp.Or(swapped.see(reply.Model), r.explainLogin(plan.Status, err))
	reply.Warnings = append(reply.Warnings, swapped.warnings...)
	if watch != nil {
		changes := observedChanges(ctx, traits, watch, contract.Grace(input.Grace).AfterTurn())
		reply.Warnings, done.strayed = append(reply.Warnings, changes...), len(changes) > 0
	}
	if reply.Conversation != "" || err == nil {
		done.Effort = modelName(cmp.Or(reply.Effort, plan.Effort, plan.Policy.Catalog.OwnEffort(cmp.Or(reply.Model, plan.Model))))
	}
	reply.Model = modelName(reply.Model)
	if contract.HasCode(err, contract.AuthRequired) || contract.HasCode(err, contract.ModelUnavailable) {
		r.probes.Forget(plan.backend, plan.cli)
	}
	return reply, err
}

const shortenAdvice = "Shorten it, and name files instead of pasting them."

// CheckPrompt refuses a prompt that no backend may be given.
func CheckPrompt(prompt string) error {
	if len(prompt) > contract.MaxPrompt {
		return contract.Errorf(contract.InputLimit, "The prompt is over the limit of %d MiB. %s", contract.MaxPrompt>>20, shortenAdvice)
	}
	return nil
}

func checkPromptFor(traits backends.Traits, prompt string) error {
	if length := utf8.RuneCountInString(prompt); traits.MaxPromptChars > 0 && length > traits.MaxPromptChars {
		return contract.Errorf(contract.InputLimit, "The prompt has %d characters; %s takes at most %d. %s",
			length, traits.Title, traits.MaxPromptChars, shortenAdvice)
	}
	return CheckPrompt(prompt)
}

// observedChanges also runs after a cancelled turn, then within grace.
func observedChanges(ctx context.Context, traits backends.Traits, watch *workspace.Watch, grace time.Duration) []string {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
	}
	changes, err := watch.Changes(ctx)
	var warnings []string
	if err != nil || watch.Partial {
		warnings = append(warnings, traits.Title+" has no enforced sandbox, and the workspace could not be compared in full. Check `git status`.")
	}
	if len(changes) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s has no enforced sandbox, and the workspace changed during its turn: %s",
			traits.Title, text.List(changes, 200)))
	}
	return warnings
}
