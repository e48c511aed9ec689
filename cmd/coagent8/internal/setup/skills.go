package setup

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/skills"
)

// skilled returns the clients that we have skills for.
func skilled(clients []string) []string { return among(clients, skills.Clients()) }

// planSkills returns nil if no client takes skills, or after reporting a problem.
func (r *run) planSkills(ctx context.Context, action skills.Action, clients []string) *skills.Plan {
	if clients = skilled(clients); len(clients) == 0 {
		return nil
	}
	plan, err := r.skills.Plan(ctx, skills.Request{Action: action, Clients: clients})
	if err != nil {
		r.report.problem("The skills are left alone: %s.", sentence(err))
		return nil
	}
	if r.request.DryRun {
		r.noteSkills(plan)
	}
	return plan
}

func (r *run) applySkills(ctx context.Context, plan *skills.Plan) {
	err := r.noteSkillFolders(plan)
	if err == nil {
		err = r.skills.Apply(ctx, plan)
	}
	if err != nil {
		r.report.problem("The skills were not installed: %s.", sentence(err))
		return
	}
	r.noteSkills(plan)
}

// noteSkillFolders records the folders that a plan will make around the skills, for cleanup.
func (r *run) noteSkillFolders(plan *skills.Plan) error {
	for _, h := range r.hosts {
		at := slices.IndexFunc(plan.Changes, func(change skills.Change) bool { return change.Client == h.id && change.Skill != "" })
		if at < 0 {
			continue
		}
		rec, err := r.loadRecord(h.file)
		if err != nil {
			return err
		}
		rec.willMake(skillsFolder(plan.Changes[at].Path))
		if err := r.saveRecord(rec); err != nil {
			return err
		}
	}
	return nil
}

// skillsFolder takes the path of a SKILL.md.
func skillsFolder(path string) string { return filepath.Dir(filepath.Dir(path)) }

func (r *run) noteSkills(plan *skills.Plan) {
	for _, change := range plan.Changes {
		r.report.Changes = append(r.report.Changes, Change{Client: change.Client, Action: change.Action, Skill: change.Skill, Path: change.Path})
	}
	for _, left := range plan.LeftAlone {
		r.report.problem("%s: the skill %s is %s, and is left alone. Move its folder away if you no longer want it.", left.Client, left.Path, left.State)
	}
}

// countSkills fills in each host's skills, as "5 installed, 1 disabled".
func (r *run) countSkills(ctx context.Context, clients []string) {
	if clients = skilled(clients); len(clients) == 0 {
		return
	}
	entries, err := r.skills.Status(ctx, clients)
	if err != nil {
		return // Planning has met the same fault, and reported it.
	}
	for n, row := range r.report.Hosts {
		var states, parts []string
		counts := map[string]int{}
		for _, entry := range entries {
			if entry.Client != row.Client {
				continue
			}
			if counts[entry.State]++; !slices.Contains(states, entry.State) {
				states = append(states, entry.State)
			}
		}
		for _, state := range states {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
		r.report.Hosts[n].Skills = strings.Join(parts, ", ")
	}
}
