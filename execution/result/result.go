// Package result is what every call returns, and its forms as text and JSON.
package result

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"coagent8/internal/contract"
	"coagent8/security"
)

// State says what can be done with a result's session.
type State string

// The states. A Ready session can be continued; a Finished one cannot.
const (
	Ready    State = "ready"
	Running  State = "running"
	Finished State = "finished"
)

// Result is the outcome of one call. Every field but Answer and Structured is something that
// coagent8 observed.
type Result struct {
	// Answer is the model's text, already cleaned. Beside an Error it is partial.
	Answer string          `json:"answer"`
	Error  *contract.Error `json:"error"`
	// Structured is the value in the answer, if a consult had a schema and the value fits it.
	Structured json.RawMessage `json:"data,omitempty"`

	Backend string `json:"backend"`
	// Model is the one that really ran, or "" if the CLI did not say.
	Model string `json:"model"`
	// Effort is the reasoning effort that ran, or "" if there is none or it is unknown.
	Effort     string `json:"effort,omitempty"`
	Role       string `json:"role,omitempty"`
	Handle     string `json:"session_handle"`
	State      State  `json:"state"`
	DurationMS int64  `json:"duration_ms"`
	Price      *Price `json:"price"`
	Usage      *Usage `json:"usage"`

	// Phases divide the time. Work that ran side by side counts in each.
	Phases []Phase `json:"phases,omitempty"`

	// Members have a panel's answers.
	Members []Member `json:"members,omitempty"`
	Evidence
	// Script has a script's calls. Replayed says that one of those needed no turn, since an earlier run had made it.
	Script   *Script  `json:"script,omitempty"`
	Replayed bool     `json:"replayed,omitempty"`
	Preview  *Preview `json:"dry_run,omitempty"`

	Notices  []string `json:"notices"`
	Warnings []string `json:"warnings"`
	// Advice has the command line's words for those messages that speak to an agent. It is stored, and never shown.
	Advice []contract.Advice `json:"advice,omitempty"`

	// Pending has a line for each other piece of work that waits to be collected.
	Pending []string `json:"-"`
	// Negative says that the call ran, and its answer is no.
	Negative bool `json:"-"`
	// Run numbers the session's results, so that a cursor fits only this one.
	Run int `json:"-"`
	// Data, if set, is what JSON gives in the Result's place. It is a struct.
	Data any `json:"-"`
	// from is where in Body the text starts. member, counted from 1, is the one
	// whose answer stands in for Body.
	from, member int
	// pagedBy is the action of `session` that gives the next page, if that is not result.
	pagedBy string
	// summed says that Absorb has run, and unmetered that a turn it counted
	// answered without giving its usage.
	summed, unmetered bool
	// said says that Answer is coagent8's own.
	said bool
}

// Phase is the time that one kind of work took in a call.
type Phase struct {
	Name       string `json:"name"`
	DurationMS int64  `json:"duration_ms"`
}

// Price is the list price of the model that ran.
type Price struct {
	OutputUSD   float64 `json:"output_usd_per_million"`
	Approximate bool    `json:"approximate"`
	Source      string  `json:"source"`
}

// Usage is the tokens of a call's turns, and what they cost at list prices.
type Usage struct {
	contract.Usage
	// CostUSD is nil if the price of any turn is unknown.
	CostUSD *float64 `json:"list_price_usd"`
}

// Failure returns a result that is only an error.
func Failure(err error) *Result { return new(Result).Fail(err) }

// Fail records err, if there is one, and returns r.
func (r *Result) Fail(err error) *Result {
	if err != nil {
		cleaned := *contract.AsError(err)
		cleaned.Message = security.Clean(cleaned.Message)
		r.Error = &cleaned
		r.keep(cleaned.Advice)
	}
	return r
}

// Err returns Error as an error, or nil.
func (r *Result) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// Warn adds warnings, each once.
func (r *Result) Warn(warnings ...string) {
	for _, warning := range warnings {
		if warning = security.Clean(warning); !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(slices.Clip(r.Warnings), warning)
		}
	}
}

// Absorb counts a turn in the result of the work that it was part of. The first
// turn names the backend, and the first to say so the model. A turn that answered
// with no usage was not free: it makes the cost of the whole unknown.
func (r *Result) Absorb(turn *Result) {
	r.summed, r.unmetered = true, r.lacksUsage() || turn.lacksUsage()
	if r.Backend = cmp.Or(r.Backend, turn.Backend); r.Backend == turn.Backend && r.Model == "" {
		r.Model, r.Effort, r.Price = turn.Model, turn.Effort, cmp.Or(turn.Price, r.Price)
	}
	r.Warn(turn.Warnings...)
	r.keep(turn.Advice...)
	switch {
	case turn.Usage == nil:
	case r.Usage == nil:
		r.Usage = turn.Usage
	default:
		sum := &Usage{Usage: r.Usage.Plus(turn.Usage.Usage)}
		if r.Usage.CostUSD != nil && turn.Usage.CostUSD != nil {
			sum.CostUSD = new(*r.Usage.CostUSD + *turn.Usage.CostUSD)
		}
		r.Usage = sum
	}
	if r.unmetered && r.Usage != nil {
		r.Usage = &Usage{Usage: r.Usage.Usage}
	}
}

func (r *Result) lacksUsage() bool {
	return r.unmetered || !r.summed && r.Backend != "" && r.Answer != "" && r.Usage == nil
}

// Unsaved records that the session could not be saved or released.
func (r *Result) Unsaved(cause error) {
	r.State = Finished
	r.Block("the session could not be saved")
	r.Warn("The session could not be saved, so it cannot be continued: " + cause.Error())
}

// Notice adds a notice.
func (r *Result) Notice(format string, args ...any) {
	r.Notices = append(slices.Clip(r.Notices), r.worded(format, args...))
}

func (r *Result) worded(format string, args ...any) string {
	r.keep(contract.Worded(format, args...))
	return security.Clean(fmt.Sprintf(format, args...))
}
