package reviewing

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace"
)

// memory is what a session knows of its reviews.
type memory struct {
	Scope string `json:"scope"`
	// Given are the checks that a call named, which hold until one names others.
	Given checking.Commands `json:"given,omitzero"`
	// Ran are those of the last round, for a delegation that starts from it.
	Ran checking.Commands `json:"ran,omitzero"`
	// From is the subfolder that the caller was in, if any.
	From string `json:"from,omitempty"`
	// Paths hold like Given. Start is the base commit, and Present the user's files then.
	Paths   narrowing `json:"paths,omitzero"`
	Start   string    `json:"start,omitempty"`
	Present string    `json:"present,omitempty"`
	// Open are the findings that no whole round has seen resolved.
	Open []review.Finding `json:"open"`
	// Whole is the last round that covered a stable snapshot. Only such a round is
	// repeated or built on.
	Whole *wholeRound `json:"whole,omitempty"`
}

type wholeRound struct {
	// Key is equal for two requests that must get the same findings.
	Key      string           `json:"key"`
	Base     string           `json:"base"`
	Tree     string           `json:"tree"`
	Paths    narrowing        `json:"paths,omitzero"`
	Model    string           `json:"model"`
	Role     string           `json:"role,omitempty"`
	Opinions []review.Opinion `json:"opinions"`
	// Excused are the ids of dismissed findings that the reviewer was told of, and left out.
	Excused []string `json:"excused,omitempty"`
	// Fresh is false for a follow-up, which may have heard rebuttals, and so cannot
	// stand in for another session's review.
	Fresh bool `json:"fresh"`
}

func memoryOf(record sessions.Record) memory {
	var known memory
	if json.Unmarshal(record.Review, &known) != nil {
		return memory{}
	}
	if known.Whole != nil && !review.Whole(known.Whole.Opinions) {
		known.Whole = nil
	}
	return known
}

func (m memory) storeIn(record *sessions.Record) {
	record.Review, _ = json.Marshal(m) // Our own types always encode.
}

// round is one reviewer's share of a review.
type round struct {
	// prover is empty if none of its findings can go to one.
	plan, prover turn.Plan
	key          string
	// prompts has one for each part, unless repeat is set.
	prompts []string
	repeat  *wholeRound
	// earlier are the open findings of the round before, or nil in a first round.
	earlier, dismissed []review.Finding
}

func (r round) needs() []models.Need {
	if r.repeat != nil {
		return nil
	}
	return slices.Clone(r.plan.Needs)
}

// planRound plans a first round, or the next of an earlier session.
func (f *flow) planRound(ctx context.Context, member int, want turn.Want, step *call.Step) (round, error) {
	// A repeat starts no turn, so the daily limit does not bind it.
	plan, refusal := f.Planner.Plan(ctx, want)
	if plan.Traits.ID == "" || refusal != nil && !contract.HasCode(refusal, contract.PriceLimit) {
		return round{}, refusal
	}
	snapshot, earlier, role := f.snapshot, step.Session, step.Role.Key()
	facts := []string{snapshot.Base, snapshot.Narrowed, snapshot.Scope + f.paths.key(), f.request.Instructions, plan.Traits.ID, plan.Model, plan.Effort}
	facts = append(facts, f.background.Unpinned()...)
	if role != "" {
		facts = append(facts, role)
	}
	// A proof rests on the whole tree, and on the checks.
	proved := text.Digest(slices.Concat(facts, []string{"prove", snapshot.Tree, f.commands.Folder}, f.commands.Checks)...)
	r := round{plan: plan, key: text.Digest(facts...)}
	if f.proves() {
		r.key = proved
	}

	known := memoryOf(earlier)
	last := known.Whole
	r.dismissed = f.Dismissed()
	r.earlier = marked(known.Open, r.dismissed)
	if earlier.Handle == "" {
		if other := memoryOf(f.Sessions.Tagged(f.Workspace.Root, r.key)).Whole; other != nil && other.Fresh && other.Key == r.key {
			last = other
		}
	}
	if f.repeated != nil {
		r.repeat = &f.repeated[member]
		return r, nil
	}
	if last != nil && last.undone(r.dismissed) {
		last = nil
	}
	// Leaving out prove is no reason to ask again, and so to lose what was reproduced.
	if last != nil && (last.Key == r.key || last.Key == proved) {
		r.repeat = last
		return r, nil
	}
	brief := review.Brief{Background: f.background, Scope: f.scopeInWords(), Change: snapshot.Change, Instructions: f.request.Instructions, Earlier: r.earlier, Dismissed: r.dismissed}
	brief.Prove, brief.Role = f.proves(), step.Role.Prompt()
	// From another base, the change has lines that the round before never saw. In another role, it
	// read them for other things. And Git may have pruned the earlier tree. Then the whole change is given.
	if last != nil && last.Base == snapshot.Base && last.Role == role && last.Paths.key() == f.paths.key() && earlier.Conversation != "" {
		if since, err := f.repo.Diff(ctx, last.Tree, snapshot.Narrowed); err == nil && review.StandsFor(since, snapshot.Change) {
			brief.Change, brief.Since = since, true
		}
	}
	r.prompts = review.Prompts(brief)
	return r, refusal
}

// reading is what one reviewer made of the snapshot.
type reading struct {
	opinions []review.Opinion
	// voices has one for each opinion, unless those are repeated.
	voices []Voice
	// settled is what its session may remember if the files turn out not to have changed
	// meanwhile. It is nil unless the opinions are whole.
	settled *memory
}

// read gets one reviewer's opinions, in its session's own conversation.
func (f *flow) read(ctx context.Context, step *call.Step, r round, dir string) (reading, *result.Result) {
	record := step.Job.Record
	if record.Runs != step.Session.Runs {
		return reading{}, result.Failure(sessions.Overtaken(step.Handle))
	}
	this := wholeRound{Key: r.key, Base: f.snapshot.Base, Tree: f.snapshot.Narrowed, Paths: f.paths, Role: step.Role.Key(), Fresh: record.Runs == 0}
	var outcome *result.Result
	var voices []Voice
	if r.repeat != nil {
		this = *r.repeat
		// As a sum of no turns, its lack of usage leaves no cost unknown.
		outcome = new(result.Result)
		outcome.Absorb(&result.Result{Backend: r.plan.Traits.ID, Model: this.Model})
		outcome.Answer = Summarize(this.Opinions)
		spared := "No model turn"
		if r.prover.Traits.ID != "" {
			spared = "No reviewer's turn"
		}
		outcome.Notice("%s: these findings are from an earlier review of this very change. The checks ran again.", spared)
	} else {
		_, tip := f.snapshot.Commits()
		assessed := Assess(ctx, step, Assignment{
			Plan: r.plan, First: step.OwnThread(""), Prompts: r.prompts, Dir: dir, Repository: f.repo.Repository, Tree: f.snapshot.Tree,
			Asks: review.Asks{Suspicions: f.proves()},
			Past: workspace.Past{Base: f.snapshot.Base, Commit: tip, Files: f.snapshot.Change.Files},
		})
		this.Opinions, this.Model, outcome = assessed.Opinions, assessed.Result.Model, assessed.Result
		voices = assessed.Voices
		// After a failover, the key names another backend than the one that read.
		this.Fresh = this.Fresh && assessed.Moved == nil
	}
	// Findings that have been paid for get their ids during teardown too.
	keeping, stop := contract.WithGrace(ctx, f.Grace.Observe())
	defer stop()
	this.Opinions = Identify(keeping, f.repo.Repository, f.snapshot.Tree, this.Opinions, r.dismissed, r.earlier)
	if r.repeat == nil {
		this.Excused = excused(r.dismissed, f.snapshot.Change, this.Opinions)
	}

	known := f.withTerms(memoryOf(*record))
	if outcome.Error == nil {
		// This round's findings are in no whole round yet, so none may be repeated.
		known.Whole = nil
		known.Open = review.Merge(append([]review.Opinion{{Assessment: &review.Assessment{Findings: marked(known.Open, r.dismissed)}}}, this.Opinions...))
	}
	if record.Conversation != "" || outcome.Error == nil {
		known.storeIn(record)
	}
	if !review.Whole(this.Opinions) {
		return reading{opinions: this.Opinions, voices: voices}, outcome
	}
	known.Whole = &this
	return reading{this.Opinions, voices, &known}, outcome
}

// withTerms adds what the next round takes over from this one.
func (f *flow) withTerms(known memory) memory {
	known.Scope, known.Given, known.Ran, known.From = f.snapshot.Scope, f.given, f.commands, f.from
	known.Paths, known.Present = f.paths, f.present
	known.Start, _ = f.snapshot.Commits()
	return known
}

// settle lets later rounds build on a reading. A panel's member has ended by now, so
// its session is edited, also when the call has been cancelled.
func (f *flow) settle(ctx context.Context, step *call.Step, known *memory) {
	if step == f.Step {
		known.storeIn(step.Job.Record)
	} else {
		ctx, stop := contract.WithGrace(ctx, f.Grace.Keep())
		defer stop()
		unsaved, err := f.Jobs.Edit(ctx, f.Workspace.Root, step.Handle, func(stored *sessions.Record) error {
			if stored.Runs == step.Job.Record.Runs && stored.Ended == "" {
				known.storeIn(stored)
			}
			return nil
		})
		// If another call has taken up the session, what that learns is newer.
		if err = cmp.Or(err, unsaved); err != nil && !contract.HasCode(err, contract.SessionBusy) {
			f.Warn("The next round of " + step.Handle + " will read the whole change again, since this one could not be kept: " + contract.AsError(err).Message)
		}
	}
	if known.Whole.Fresh {
		f.Sessions.Tag(f.Workspace.Root, known.Whole.Key, step.Handle)
	}
}
