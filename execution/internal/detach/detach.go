// Package detach moves an approved call to a process of its own.
//
// The first process pins the files, plans, and gets the approvals. It sends the second an
// Order, and waits only until that holds the session's lease. The second then makes the
// same call, on the same pinned files, with nobody to ask.
package detach

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/models"
	"coagent8/workspace"
)

// patience is far more than a process needs to start and take a lease.
const patience = 20 * time.Second

// Order is all that the second process is told.
type Order struct {
	// Arguments are the request of the flow that Kind names.
	Kind      string
	Arguments json.RawMessage
	// Dir is the caller's folder, and Client and ReadOnly are from its Caller.
	Dir, Client string
	ReadOnly    bool
	Started     time.Time

	Handle, Request string
	Lead            call.Lead
	Approved        []models.Need
	Resolved        map[string]string
	Pinned          *workspace.Pinned
	// Spare is a file to remove at the end.
	Spare string

	answer io.WriteCloser
}

// Start hands over a step whose plan is approved, and returns a `running` result or an error.
// command is the arguments with which this program calls Receive.
func Start(step *call.Step, command []string, plan call.Plan, request any) *result.Result {
	if command == nil {
		return result.Failure(contract.BadArgument("This program cannot detach work. Use the mode async."))
	}
	// Without a stored session, nobody could find the work again.
	kept, err := step.Sessions.Reserve(step.Workspace.Root, step.Handle)
	if err != nil {
		return result.Failure(contract.Errorf(contract.HistoryError, "The work cannot be detached, since its session cannot be saved (%v). Check the data folder.", err))
	}
	step.OnEnd(func() { step.Sessions.Unreserve(step.Workspace.Root, step.Handle) })
	order := Order{
		Kind: plan.Kind, Dir: step.Workspace.Dir, Client: step.Caller.Client, ReadOnly: step.Caller.ReadOnly, Started: step.Started,
		Handle: step.Handle, Request: plan.Request, Lead: plan.Lead, Approved: plan.Needs, Resolved: step.Resolved, Pinned: step.Pinned, Spare: filepath.Join(kept, "coagent8"),
	}
	if order.Arguments, err = json.Marshal(request); err != nil {
		return result.Failure(contract.BadArgument("The request cannot be handed to another process: %v.", err))
	}
	child, err := proc.Detach(command, step.Env, order.Spare)
	if errors.Is(err, proc.ErrConfined) {
		return result.Failure(contract.Errorf(contract.PolicyDenied,
			"The work cannot be detached: %v. Nothing was run. %s", err,
			contract.Either("Use the mode async, or start it with --detach in a terminal.", "Leave out --detach, or use another terminal.")))
	}
	outcome := new(result.Result)
	if err == nil {
		defer child.Release()
		// A cancellation does not end this wait, or the work could start with nobody told of it.
		defer time.AfterFunc(patience, child.Kill).Stop()
		if err = json.NewEncoder(child.Stdin).Encode(order); err == nil {
			err = json.NewDecoder(child.Stdout).Decode(outcome)
		}
		if err != nil {
			child.Kill()
		}
	}
	if err != nil {
		return result.Failure(contract.Errorf(contract.ProcessError, "The process for the detached work did not start (%v). Try again, or %s.", err,
			contract.Either("use the mode async", "leave out --detach")))
	}
	return outcome
}

// Receive reads the order, in the second process.
func Receive(in io.Reader, out io.WriteCloser) (*Order, error) {
	order := &Order{answer: out}
	return order, json.NewDecoder(in).Decode(order)
}

// Answer lets the first process return. Only the first answer counts.
func (o *Order) Answer(outcome *result.Result) {
	if o.answer != nil {
		_ = json.NewEncoder(o.answer).Encode(outcome) // If the first process has gone, the session is listed all the same.
		_ = o.answer.Close()
		o.answer = nil
	}
}

// End removes what only the process needed.
func (o *Order) End() { _ = os.Remove(o.Spare) }

type key struct{}

// With marks the call that carries an order out.
func With(ctx context.Context, order *Order) context.Context {
	return context.WithValue(ctx, key{}, order)
}

// From is nil for any other call.
func From(ctx context.Context) *Order {
	order, _ := ctx.Value(key{}).(*Order)
	return order
}
