package skills

import (
	"context"
	"fmt"
	"slices"

	"coagent8/internal/contract"
	"coagent8/storage/config"
)

// Action is what a Request asks for.
type Action string

// The last four actions are recorded as the user's choices.
const (
	// Sync makes the files follow the user's choices and this version.
	Sync Action = "sync"
	// Remove deletes what is ours and unchanged, and keeps the choices.
	Remove    Action = "remove"
	Install   Action = "install"
	Uninstall Action = "uninstall"
	Enable    Action = "enable"
	Disable   Action = "disable"
)

// Request asks for a change. No Skills means all of them.
type Request struct {
	Action          Action
	Clients, Skills []string
}

func (r Request) skills(all []string) []string {
	if len(r.Skills) == 0 {
		return all
	}
	return r.Skills
}

// Change is one line of a Plan. Action is "install", "update", "remove", "enable"
// or "disable"; or "remember", with no Skill, for a write to the configuration.
type Change struct {
	Client string `json:"client"`
	Skill  string `json:"skill"`
	Action string `json:"action"`
	Path   string `json:"path"`
}

// Plan is what a Request would do.
type Plan struct {
	// Clients are those that were named, or found.
	Clients   []string `json:"clients"`
	Changes   []Change `json:"changes"`
	LeftAlone []Entry  `json:"left_alone"`
	// Digest covers the request, and every file and choice that the plan rests on.
	Digest string `json:"digest"`

	request Request
	work    journal
	seen    []file
}

// Plan writes nothing, except to recover an interrupted change.
func (m *Manager) Plan(ctx context.Context, request Request) (*Plan, error) {
	if !slices.Contains([]Action{Sync, Remove, Install, Uninstall, Enable, Disable}, request.Action) {
		return nil, contract.BadArgument("%q is not something that can be done to skills.", request.Action)
	}
	var err error
	if request.Clients, err = m.clients(request.Clients); err != nil {
		return nil, err
	}
	if request.Skills, err = pick("skill", request.Skills, Known(), fullName); err != nil {
		return nil, err
	}
	if err := m.recoverIfInterrupted(ctx); err != nil {
		return nil, err
	}
	return m.plan(request)
}

func (m *Manager) plan(request Request) (*Plan, error) {
	settings := new(config.Config)
	// Removal needs no choices, so a broken configuration does not stop it.
	if request.Action != Remove {
		var err error
		if settings, err = config.Load(m.paths.File, m.builtIn); err != nil {
			return nil, err
		}
	}
	if (request.Action == Install || request.Action == Enable) && slices.Contains(request.Skills, Script) && !settings.Scripts.On() {
		return nil, contract.BadArgument("%s is for a tool that is turned off. First set scripts.mode to %q in %s.", Script, config.ScriptsEnabled, m.paths.File)
	}
	if err := m.checkChoosable(request); err != nil {
		return nil, err
	}
	plan := &Plan{Clients: request.Clients, Changes: []Change{}, LeftAlone: []Entry{}, request: request}
	var done []string
	for _, client := range request.Clients {
		if slices.Contains(done, client) {
			continue
		}
		sharers := m.sharers(client)
		done = append(done, sharers...)
		m.planFolder(plan, client, sharers, offered(settings), settings.SkillChoices(sharers))
	}
	plan.Digest = hash(fmt.Sprintf("%#v %#v %#v %#v", request, plan.Changes, plan.work, plan.seen))[:16]
	return plan, nil
}

func (m *Manager) planFolder(plan *Plan, client string, sharers, offered []string, choices map[string]config.Skills) {
	folder, shelf := m.folder(client), m.shelf(sharers[0])
	present := slices.DeleteFunc(slices.Clone(offered), func(skill string) bool {
		return inspect(folder, skill).State == Missing && inspect(shelf, skill).State == Missing
	})
	for _, sharer := range sharers {
		before := choices[sharer]
		choices[sharer] = choose(before, plan.request, offered, present)
		if !before.Equal(choices[sharer]) {
			plan.work.Choices = append(plan.work.Choices, config.SkillsEdit{Host: sharer, Before: before, After: choices[sharer]})
			plan.Changes = append(plan.Changes, Change{Client: sharer, Action: "remember", Path: m.paths.File})
		}
	}
	own := m.own(sharers, offered)
	for _, skill := range plan.request.skills(concerning(own, folder, shelf)) {
		wish := wishOf(choices, own, skill)
		if plan.request.Action == Remove {
			wish = Uninstalled
		}
		plan.place(client, skill, wish, inspect(folder, skill), inspect(shelf, skill))
	}
}

// place plans the steps that bring one skill to where it is wished. A move
// writes before it deletes.
func (p *Plan) place(client, skill, wish string, active, shelved file) {
	p.seen = append(p.seen, active, shelved)
	for _, found := range []file{active, shelved} {
		if found.theirs() {
			p.LeftAlone = append(p.LeftAlone, Entry{client, skill, found.State, found.Path})
		}
	}
	note := func(action string, at file) { p.Changes = append(p.Changes, Change{client, skill, action, at.Path}) }
	set := func(at file, text string) {
		p.work.Steps = append(p.work.Steps, step{Path: at.Path, Before: at.Text, After: text})
	}
	switch {
	case wish == Installed && active.State == Missing && shelved.ours():
		note("enable", active)
		set(active, content(skill))
		set(shelved, "")
		return
	case wish == Installed && active.State == Missing && !shelved.theirs():
		note("install", active)
		set(active, content(skill))
	case wish == Installed && active.State == Outdated:
		note("update", active)
		set(active, content(skill))
	case wish == Disabled && active.ours():
		note("disable", active)
		if !shelved.theirs() {
			set(shelved, active.Text)
		}
		set(active, "")
	case wish == Uninstalled && active.ours():
		note("remove", active)
		set(active, "")
	}
	if wish != Disabled && shelved.ours() {
		note("remove", shelved)
		set(shelved, "")
	}
}
