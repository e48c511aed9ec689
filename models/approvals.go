package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"coagent8/internal/project"
	"coagent8/storage"
)

const (
	// GrantLife is how long an approval for one call waits to be used.
	GrantLife   = 10 * time.Minute
	refusalLife = time.Hour
	maxRefusals = 20
	// lockPatience is far more than any other writer needs.
	lockPatience = 5 * time.Second
)

// NeedKind says what a Need is for.
type NeedKind string

// The kinds of need.
const (
	ModelNeed   NeedKind = "model"
	CommandNeed NeedKind = "command"
)

// Need is one thing that only the user can approve. An approval holds only for
// an equal Need, so a change of price or place voids it.
type Need struct {
	Kind      NeedKind `json:"kind"`
	Workspace string   `json:"workspace"`
	// Folder is where a command runs: a slash path from Workspace, or "" for the top.
	Folder string `json:"folder,omitempty"`
	// Subject is the model's id, or the command line.
	Subject string `json:"subject"`
	// Backend, Price and Reason are for a model, in words. A command has a Reason if
	// it is not Rememberable.
	Backend string `json:"backend,omitempty"`
	Price   string `json:"price,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Rememberable says that "always" can be offered.
	Rememberable bool `json:"rememberable"`
}

// String is for the user who decides. Quoting shows what a command would hide.
func (n Need) String() string {
	switch {
	case n.Kind == CommandNeed && n.Reason != "":
		plain := n
		plain.Reason = ""
		return plain.String() + "; this is asked each time, because " + n.Reason
	case n.Kind == CommandNeed && n.Folder != "":
		return fmt.Sprintf("run the command %q in the folder %q", n.Subject, n.Folder)
	case n.Kind == CommandNeed:
		return fmt.Sprintf("run the command %q", n.Subject)
	case n.Subject == "":
		return fmt.Sprintf("use %s's default model; approval is needed because %s", n.Backend, n.Reason)
	}
	return fmt.Sprintf("use the model %q on %s (%s); approval is needed because %s", n.Subject, n.Backend, n.Price, n.Reason)
}

// place is the key of a folder's remembered commands. No clean path has two
// slashes together, so a coagent8 that knows no folders keeps such an entry, and
// approves nothing by it.
func place(workspace, folder string) string {
	if folder == "" {
		return workspace
	}
	return workspace + "//" + folder
}

// Refusal is a call that ended for want of approval.
type Refusal struct {
	At    time.Time `json:"at"`
	Needs []Need    `json:"needs"`
}

type grant struct {
	At   time.Time `json:"at"`
	Need Need      `json:"need"`
}

type approvalRecord struct {
	Refusals []Refusal `json:"refusals"`
	Grants   []grant   `json:"grants"`
	// Commands are those approved for good, by place.
	Commands map[string][]string `json:"commands"`
}

// Approvals is what was refused and approved, shared by all processes.
type Approvals struct{ file string }

// NewApprovals does no I/O.
func NewApprovals(file string) Approvals { return Approvals{file: file} }

// read takes a damaged record for an empty one, which only means asking again.
func (a Approvals) read() (approvalRecord, error) {
	var record approvalRecord
	if err := storage.ReadRecord(a.file, &record); errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrCorrupt) {
		return approvalRecord{}, nil
	} else if err != nil {
		return approvalRecord{}, err
	}
	outside := func(at time.Time, life time.Duration) bool {
		return time.Since(at) > life || time.Until(at) > time.Minute
	}
	record.Grants = slices.DeleteFunc(record.Grants, func(g grant) bool { return outside(g.At, GrantLife) })
	record.Refusals = slices.DeleteFunc(record.Refusals, func(r Refusal) bool { return outside(r.At, refusalLife) })
	return record, nil
}

// update is not cancelled with its call: a refusal must be there for the user
// even if the host has given up.
func (a Approvals) update(change func(*approvalRecord) error) error {
	ctx, stop := context.WithTimeout(context.Background(), lockPatience)
	defer stop()
	held, err := storage.Lock(ctx, a.file+".lock")
	if err != nil {
		return err
	}
	defer func() { _ = held.Release() }()
	record, err := a.read()
	if err == nil {
		err = change(&record)
	}
	if err != nil {
		return err
	}
	return storage.WriteRecord(a.file, record, storage.WriteOptions{Durable: true})
}

// Sort splits needs into those that have a grant for one call, and those that
// have nothing. Commands that are approved for good are in neither.
func (a Approvals) Sort(needs []Need) (granted, open []Need) {
	if len(needs) == 0 {
		return nil, nil
	}
	record, _ := a.read() // What cannot be read approves nothing.
	for _, need := range needs {
		switch {
		case slices.Contains(granted, need), slices.Contains(open, need):
		case need.Kind == CommandNeed && record.remembers(need):
		case slices.ContainsFunc(record.Grants, func(g grant) bool { return g.Need == need }):
			granted = append(granted, need)
		default:
			open = append(open, need)
		}
	}
	return granted, open
}

// remembers looks under every worktree of the repository, since an earlier
// coagent8 stored an approval under the one in which it was given.
func (r *approvalRecord) remembers(need Need) bool {
	return slices.ContainsFunc(project.Worktrees(need.Workspace), func(worktree string) bool {
		return slices.Contains(r.Commands[place(worktree, need.Folder)], need.Subject)
	})
}

// Use spends one grant for each need, or none at all.
func (a Approvals) Use(needs []Need) error {
	if len(needs) == 0 {
		return nil
	}
	return a.update(func(record *approvalRecord) error {
		for _, need := range needs {
			at := slices.IndexFunc(record.Grants, func(g grant) bool { return g.Need == need })
			if at < 0 {
				return errors.New("another call has used the approval, or it has expired")
			}
			record.Grants = slices.Delete(record.Grants, at, at+1)
		}
		return nil
	})
}

// Refuse notes a refusal for `coagent8 approve`.
func (a Approvals) Refuse(needs []Need) error {
	return a.update(func(record *approvalRecord) error {
		record.dismiss(needs)
		record.Refusals = append([]Refusal{{At: time.Now(), Needs: needs}}, record.Refusals[:min(len(record.Refusals), maxRefusals-1)]...)
		return nil
	})
}

func (r *approvalRecord) dismiss(needs []Need) {
	r.Refusals = slices.DeleteFunc(r.Refusals, func(refusal Refusal) bool { return slices.Equal(refusal.Needs, needs) })
}

// Refusals returns those of the last hour, the latest first.
func (a Approvals) Refusals() ([]Refusal, error) {
	record, err := a.read()
	return record.Refusals, err
}

// Decision is the user's word on a set of needs.
type Decision struct {
	// Settled is the refusal that this answers, if any.
	Settled []Need
	// Once get a grant for one call. Commands are approved for good.
	Once, Commands []Need
}

// Record stores a decision.
func (a Approvals) Record(decision Decision) error {
	return a.update(func(record *approvalRecord) error {
		record.dismiss(decision.Settled)
		for _, need := range decision.Once {
			record.Grants = append(record.Grants, grant{At: time.Now(), Need: need})
		}
		if record.Commands == nil {
			record.Commands = map[string][]string{}
		}
		for _, need := range decision.Commands {
			// Under the home it outlives the linked worktree.
			key := place(project.Home(need.Workspace), need.Folder)
			if known := record.Commands[key]; !slices.Contains(known, need.Subject) {
				record.Commands[key] = append(known, need.Subject)
			}
		}
		return nil
	})
}
