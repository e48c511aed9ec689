// Package backends is the contract between coagent8 and a coding CLI, with
// what every adapter needs done for it: finding the CLI and caching probes.
// Each subpackage turns one CLI's wire format into that contract.
package backends

import (
	"context"
	"encoding/json"
	"time"

	"coagent8/internal/contract"
	"coagent8/security"
)

// Backend drives one kind of CLI. Methods may be called concurrently. Every
// process that a method starts is gone when it returns. Errors are
// *contract.Error, or context.Cause(ctx) once the context has ended.
type Backend interface {
	// Traits returns the same value every time, and does no I/O.
	Traits() Traits

	// Probe asks the CLI for its version, login and catalog, from outside any
	// workspace. It calls no model and leaves no conversation. Being signed out
	// is an answer, not an error.
	Probe(ctx context.Context, cli CLI) (Probe, error)

	// Run runs one turn in a new process. An empty or cut answer is an error.
	// The Reply holds whatever is known, beside an error too. When ctx ends, Run
	// tries the CLI's own interrupt, then SIGTERM, then kills the tree, all
	// within turn.Grace.
	Run(ctx context.Context, cli CLI, turn Turn) (Reply, error)
}

// Traits is how one backend differs from another. Code outside an adapter
// reads these and never asks which backend it has.
type Traits struct {
	// ID names the backend in arguments and configuration.
	ID string
	// Title names the product for people.
	Title string
	// Enforced says that the CLI confirms our profile on each turn. Otherwise
	// the work tree is compared before and after.
	Enforced bool
	// OptIn keeps routing from choosing it, unless the user names it as the
	// default or among the allowed backends.
	OptIn bool
	// Unlisted keeps it out of routing and reports, unless the call or the
	// configuration names it. Reports also show it if it is installed.
	Unlisted bool
	// InstallHint and LoginHint are imperative sentences for the user.
	InstallHint, LoginHint string
	// HostNames are the MCP client names under which this CLI calls us.
	HostNames []string
	// HostVariable is set in the commands that this CLI runs.
	HostVariable string
	// HostPatience is how long a tool call may take, safely, when this CLI is
	// the host and has its default settings. Zero is no limit.
	HostPatience time.Duration
	// MaxPromptChars is the CLI's own limit, if it has one.
	MaxPromptChars int
	// InstructionFiles are the repository files that the CLI would load but for
	// our profile, best first. The prompt has the first found in each folder, and
	// each of AddedInstructionFiles.
	InstructionFiles, AddedInstructionFiles []string
	// WorkerLimits tells the agent of a Write turn, in a sentence or two of its
	// prompt, what it cannot do.
	WorkerLimits string
	// Tidy removes from dir what the CLI itself leaves there when a Write turn is
	// killed together with coagent8. It may be nil.
	Tidy func(dir string)

	// Command is the program's name on PATH, or its absolute path.
	Command string
	// Arguments are those that the user configured, which the adapter passes.
	// Their change can alter a Probe.
	Arguments []string
	// PathVariable, if set, is the environment variable that names the program.
	PathVariable string
	// InstallPlaces returns glob patterns for the program's own usual places,
	// beyond the folders that all CLIs share. It may be nil.
	InstallPlaces func(env security.Env) []string
	// NativeBinary returns the binary behind a launcher script (links and
	// shims already followed), or "". It may be nil.
	NativeBinary func(launcher string) string

	// Variables are the vendor's own variables, which the CLI keeps. A name
	// that ends in * is a prefix.
	Variables func(env security.Env) []string
	// ConfigFiles returns the files whose change can alter a Probe. They are
	// only examined with stat, and need not exist.
	ConfigFiles func(env security.Env) []string
	// LoginHelper names the setting by which the CLI gets its key from a command of
	// the user's, or returns "". It may be nil.
	LoginHelper func(env security.Env) string
}

// CLI is an installed program, ready to start.
type CLI struct {
	// Path is absolute. Args come before the adapter's own: the script, when
	// Path is its interpreter.
	Path string
	Args []string
	// Env is the child's whole environment.
	Env security.Env
	// Passed are the exact names in the user's passEnv, which are never withheld.
	// Its prefixes are left out.
	Passed []string
	// MemoryMiB is passed to proc.Spec. If a tree was killed for it, OverMemory gets
	// the peak before the backend's method returns. It may be nil.
	MemoryMiB  int
	OverMemory func(peakMiB int)
}

// Passes reports whether the user chose to pass on a variable, and it is set.
func (c CLI) Passes(name string) bool { return c.Env.Only(c.Passed...).Get(name) != "" }

// Billing says what pays for a backend's turns.
type Billing string

// The kinds of billing. Provider is a custom or cloud provider that the user
// configured. The empty value is unknown.
const (
	BillingSubscription Billing = "subscription"
	BillingAPIKey       Billing = "api_key"
	BillingProvider     Billing = "provider"
)

// Probe is what a CLI says of itself. It is cached on disk, so it holds no
// secret.
type Probe struct {
	Version  string           `json:"version"`
	SignedIn bool             `json:"signed_in"`
	Billing  Billing          `json:"billing,omitempty"`
	Models   []contract.Model `json:"models,omitempty"`
	// DefaultModel is the id that runs when none is named, if the CLI says.
	DefaultModel string `json:"default_model,omitempty"`
	// Caveats are sentences for doctor on what cannot be promised of this CLI.
	Caveats []string `json:"caveats,omitempty"`
	// OpenCatalog says that ids outside Models may work too, as under a custom
	// provider.
	OpenCatalog bool            `json:"open_catalog,omitempty"`
	Quota       *contract.Quota `json:"quota,omitempty"`
	// Withhold names inherited API keys that the CLI is signed in without. The
	// caller removes them from CLI.Env before Run.
	Withhold []string `json:"withhold,omitempty"`
	// Features are the adapter's own notes on what this version can do.
	Features []string `json:"features,omitempty"`
	// DefaultEfforts has, by model, the effort that runs when none is named.
	DefaultEfforts map[string]string `json:"default_efforts,omitempty"`
	// Commands says that a worker could run commands. If not, CommandsHint may say
	// why, and what would let it.
	Commands     bool   `json:"commands,omitempty"`
	CommandsHint string `json:"commands_hint,omitempty"`
}

// Turn is one prompt and the conditions under which it runs.
type Turn struct {
	// Dir is the absolute working directory.
	Dir    string
	Prompt string
	// Write lets the agent change files under Dir, and nowhere else.
	Write bool
	// Readable are absolute folders outside Dir that the agent may read, and from which it
	// takes no instructions or settings. An Enforced backend honours them, unless the turn
	// is a Write turn. The user's own rules against reading still hold.
	Readable []string
	// Schema, if set, is a JSON Schema for this turn's answer, asked for through
	// the CLI's structured output where it has one. For every CLI to take it, it
	// has no $schema key, and its objects require all their keys and allow no
	// others. The prompt should describe the answer too.
	Schema json.RawMessage
	// Model and Effort are empty for the CLI's defaults.
	Model, Effort string
	// Resume is the id of the conversation to continue. If the CLI cannot, the
	// error is SESSION_INVALID.
	Resume string
	// Probe is this CLI's latest probe.
	Probe Probe
	// Scratch is a private folder outside Dir, removed after the turn.
	Scratch string
	// Caches is an absolute folder that outlives a Write turn, and is made if need
	// be. The worker's commands may write there, and keep their build caches in it.
	// If it is empty, those last for the turn.
	Caches string
	// Env has NAME=value entries for the commands of a Write turn. They may lead
	// into Dir, so nothing outside the CLI's sandbox gets them. The adapter's own
	// temporary folder and caches outrank them. A worker that can run no command
	// ignores Caches and Env.
	Env []string
	// Hold is passed to proc.Spec.Hold.
	Hold string
	// Grace bounds teardown.
	Grace time.Duration
	// Emit receives events in order, one at a time, and never after Run has
	// returned. It must not block.
	Emit func(contract.Event)
	// Spent, if set, receives the turn's usage so far, and the model that is running,
	// whenever the CLI reports a finished request. It is called like Emit, but may
	// wait for the disk. Reply.Usage is never less.
	Spent func(model string, total contract.Usage)
	// Admit, if set, judges the model that the CLI says it will run, or is running.
	// The adapter asks as early as it can, and ends the turn with any error.
	Admit func(model string) error
	// Called, if set, hears of each tool call as it begins and ends. It is called like Emit.
	Called func(ToolCall)
}

// Running asks Admit about a model, unless either is empty.
func (t Turn) Running(model string) error {
	if t.Admit == nil || model == "" {
		return nil
	}
	return t.Admit(model)
}

// Report passes a usage to Spent, unless either is nil.
func (t Turn) Report(model string, total *contract.Usage) {
	if t.Spent != nil && total != nil {
		t.Spent(model, *total)
	}
}

// Reply is what a turn produced.
type Reply struct {
	// Answer is the model's final message. Beside an error it is the text so far.
	// Under Turn.Schema it is the JSON of the structured value, if the CLI gave
	// one. It need not have been streamed, and the caller must validate it.
	Answer string
	// Conversation is the id for Turn.Resume.
	Conversation string
	// Model is the one that really ran, if the CLI said.
	Model string
	// Effort is the one that really ran, if the CLI said.
	Effort string
	// Usage is this turn's alone, or nil if unknown.
	Usage    *contract.Usage
	Quota    *contract.Quota
	Warnings []string
}
