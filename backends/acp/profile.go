package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tailscale/hujson"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/storage"
)

// A profile is all that is particular to one agent. The zero value is the careful
// default: no vendor's key, and only what the protocol can say.
type profile struct {
	// These are found by the name of the program or backend, before it runs.

	id, title string
	// arguments start its ACP mode. With them, the id needs no configuration.
	arguments []string
	// npm is its package.
	npm string
	// key is the usual one among variables.
	key       string
	variables []string
	// files hold its settings and login, under the home folder.
	files        []string
	hostNames    []string
	hostVariable string
	// instructions are the repository's files that confine keeps it from loading.
	instructions []string

	// These are found by what the agent calls itself, so a launcher hides nothing.

	name string
	// since is the first version that is known to take the flags that confine gives.
	since [3]int
	// confine takes from a turn all that it does not need, and switches off the
	// repository's configuration of the agent.
	confine func(*launch) error
	// unstoppable is what confine cannot switch off.
	unstoppable unstoppable
	// mode, if set, is the one that confine defines. No other will do.
	mode string
	// modelVariable names the default model where the session offers no choice, but
	// takes any id.
	modelVariable string
	// taggedModels says that its ids end in a provider's kind, as in "m(openai)".
	taggedModels bool
	// notices says that it sends its own notices and errors as the model's text.
	notices bool
	// runningUsage says that each prompt's usage includes that of the ones before.
	runningUsage bool
	// account, if set, replaces the usage that the protocol gave. It may find that
	// the answer is not whole.
	account func(context.Context, *client, *backends.Reply) error
	// caveats are for doctor.
	caveats func(backends.Probe) []string
}

// featureFlags is in Probe.Features, after the agent's name, from profile.since on.
const featureFlags = "flags"

const cutUnseen = "It reports an answer that the model's output limit cut short as complete."

func profiles() []profile {
	return []profile{
		geminiProfile(), opencodeProfile(), qwenProfile(), copilotProfile(),
		{id: "kimi", variables: []string{"KIMI_*", "MOONSHOT_*"}},
		{id: "cursor", variables: []string{"CURSOR_*"}},
		{id: "cursor-agent", variables: []string{"CURSOR_*"}},
	}
}

func findProfile(matches func(profile) bool) profile {
	for _, p := range profiles() {
		if matches(p) {
			return p
		}
	}
	return profile{}
}

// vendorOf goes by the program's name, then by the id, which tells what a
// launcher such as npx starts. What the agent calls itself does not count: that
// would let any program ask for a key.
func vendorOf(id, program string) profile {
	name, _, _ := strings.Cut(strings.ToLower(filepath.Base(program)), ".")
	if p := findProfile(func(p profile) bool { return p.id == name }); p.id != "" {
		return p
	}
	return findProfile(func(p profile) bool { return p.id == id })
}

func profileNamed(names ...string) profile {
	return findProfile(func(p profile) bool { return p.name != "" && slices.Contains(names, p.name) })
}

// describe adds to a probe what the profile knows.
func (p profile) describe(probe *backends.Probe, agent sdk.Implementation) {
	if p.name == "" {
		probe.Caveats = []string{"coagent8 has no profile for this agent, so it loads the repository's own settings, and decides itself when to ask."}
		return
	}
	probe.Features, probe.Caveats = []string{p.name}, p.caveats(*probe)
	var version [3]int
	_, _ = fmt.Sscanf(agent.Version, "%d.%d.%d", &version[0], &version[1], &version[2]) // What is missing counts as 0.
	if slices.Compare(version[:], p.since[:]) >= 0 {
		probe.Features = append(probe.Features, featureFlags)
		return
	}
	probe.Caveats = append(probe.Caveats, "Before "+p.firstVersion()+" it gets only part of its profile. Update it.")
}

func (p profile) firstVersion() string {
	return fmt.Sprintf("%d.%d.%d", p.since[0], p.since[1], p.since[2])
}

// A launch is how the agent is started for one turn.
type launch struct {
	backends.CLI
	turn backends.Turn
	// arguments are the user's, then the profile's.
	arguments []string
	// records is set for an agent that is asked for them.
	records *records
}

// flagged says whether this version takes the profile's flags.
func (l *launch) flagged() bool { return slices.Contains(l.turn.Probe.Features, featureFlags) }

func (l *launch) flags(flags ...string) {
	if l.flagged() {
		l.arguments = append(l.arguments, flags...)
	}
}

// given says whether the user's command has a flag.
func (l *launch) given(flag string) bool {
	return slices.ContainsFunc(l.arguments, func(argument string) bool { return argument == flag || strings.HasPrefix(argument, flag+"=") })
}

func (l *launch) set(name, value string) { l.Env = l.Env.With(name, value) }

// write makes a file that lasts for the turn.
func (l *launch) write(name string, content []byte) (string, error) {
	file := filepath.Join(l.turn.Scratch, name)
	if err := storage.Write(file, content, storage.WriteOptions{}); err != nil {
		return "", contract.Errorf(contract.SandboxUnavailable,
			"The rules for this turn could not be written: %v. Check the free space and permissions of the data folder.", err)
	}
	return file, nil
}

// overlay lays our settings over those that source already had, if any.
func overlay(source string, theirs []byte, ours string) ([]byte, error) {
	if len(theirs) == 0 {
		return []byte(ours), nil
	}
	theirs, err := hujson.Standardize(append(theirs, '\n'))
	if err != nil {
		return nil, contract.Errorf(contract.SandboxUnavailable, "%s is not valid JSON (%v), so the rules for this turn cannot be added to it. Correct it.", source, err)
	}
	return merged(theirs, []byte(ours)), nil
}

// merged keeps the order of keys in what only one side has, since rules depend on it.
func merged(under, over json.RawMessage) json.RawMessage {
	var below, above map[string]json.RawMessage
	if json.Unmarshal(under, &below) != nil || json.Unmarshal(over, &above) != nil || below == nil {
		return over
	}
	for key, value := range above {
		below[key] = merged(below[key], value)
	}
	both, _ := json.Marshal(below) // Both sides have just been parsed.
	return both
}
