package skills

import (
	"slices"

	"coagent8/storage/config"
)

// wishOf says whether a skill should be Installed, Disabled or Uninstalled. Of
// clients that share a folder, any one can keep a skill out of it.
func wishOf(choices map[string]config.Skills, offered []string, skill string) string {
	if !slices.Contains(offered, skill) {
		return Uninstalled
	}
	wish := Installed
	for _, choice := range choices {
		if choice.Installed != nil && !lists(choice.Installed, skill) {
			return Uninstalled
		}
		if lists(choice.Disabled, skill) {
			wish = Disabled
		}
	}
	return wish
}

// choose returns a client's choices after a request. present are the skills that
// the client has. Names that this version does not know are kept.
func choose(choice config.Skills, request Request, offered, present []string) config.Skills {
	named := request.skills(offered)
	switch request.Action {
	case Disable:
		choice.Disabled = with(choice.Disabled, named)
		return choice
	case Uninstall:
		if choice.Installed == nil {
			choice.Installed = offered
		}
		choice.Installed = without(choice.Installed, named)
	case Install, Enable:
		switch {
		case len(request.Skills) == 0 && request.Action == Install:
			choice.Installed = nil
		case len(request.Skills) == 0:
		case choice.Installed != nil:
			choice.Installed = with(choice.Installed, named)
		case request.Action == Install && len(without(without(offered, present), named)) > 0:
			// Naming some of those that are absent makes a selection.
			choice.Installed = with(present, named)
		}
	case Sync, Remove:
		return choice
	}
	choice.Disabled = without(choice.Disabled, named)
	return choice
}

func lists(names []string, skill string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return fullName(name) == skill })
}

func with(names, skills []string) []string {
	names = slices.Clone(names)
	for _, skill := range skills {
		if !lists(names, skill) {
			names = append(names, skill)
		}
	}
	return names
}

// without keeps an emptied list apart from a nil one.
func without(names, skills []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(skills, fullName(name)) })
}
