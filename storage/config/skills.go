package config

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"coagent8/internal/jsonc"
)

// editorHost has skills, and so a place under "backends", but runs no turns.
const editorHost = "vscode"

// Skills lists a host's skills by name.
type Skills struct {
	// Installed is nil for every skill, future ones included; an empty list
	// selects none.
	Installed []string `json:"installed"`
	Disabled  []string `json:"disabled"`
}

// Equal reports whether both make the same choices, in the same order.
func (s Skills) Equal(other Skills) bool {
	return (s.Installed == nil) == (other.Installed == nil) &&
		slices.Equal(s.Installed, other.Installed) && slices.Equal(s.Disabled, other.Disabled)
}

// SkillChoices returns the choices of each of the hosts, in a new map.
func (c *Config) SkillChoices(hosts []string) map[string]Skills {
	choices := map[string]Skills{}
	for _, host := range hosts {
		choices[host] = Skills{}
		if skills := c.Backends[host].Skills; skills != nil {
			choices[host] = *skills
		}
	}
	return choices
}

// SkillsEdit changes one host's choices. A list in After is what remains of the
// one in Before, followed by the new names.
type SkillsEdit struct {
	Host   string `json:"host"`
	Before Skills `json:"before"`
	After  Skills `json:"after"`
}

// EditSkills makes all the edits or none, and treats the file as AllowModels
// does. An edit that is made already is passed over; choices that are neither its
// Before nor its After give CONFIG_INVALID.
func EditSkills(ctx context.Context, paths Paths, builtIn []string, edits []SkillsEdit) error {
	if len(edits) == 0 {
		return nil
	}
	return edit(ctx, paths, builtIn, func(current *Config, file *jsonc.Document) error {
		for _, change := range edits {
			now := current.SkillChoices([]string{change.Host})[change.Host]
			if now.Equal(change.After) {
				continue
			}
			if !now.Equal(change.Before) {
				return errors.New("backends." + change.Host + ".skills has been edited since the change began")
			}
			if err := setList(file, []string{"backends", change.Host, "skills", "installed"}, now.Installed, change.After.Installed); err != nil {
				return err
			}
			if err := setList(file, []string{"backends", change.Host, "skills", "disabled"}, now.Disabled, change.After.Disabled); err != nil {
				return err
			}
		}
		return nil
	})
}

// setList edits item by item, which keeps the comments among them. A nil list
// is removed.
func setList(file *jsonc.Document, path, present, wanted []string) error {
	switch {
	case wanted == nil && present == nil:
		return nil
	case wanted == nil:
		return file.Remove(path...)
	case present == nil:
		return file.Set(path, wanted)
	}
	for i, item := range slices.Backward(present) {
		if slices.Contains(wanted, item) {
			continue
		}
		if err := file.Remove(append(slices.Clone(path), strconv.Itoa(i))...); err != nil {
			return err
		}
	}
	return addToList(file, path, present, wanted)
}
