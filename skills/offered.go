package skills

import (
	"slices"

	"coagent8/storage/config"
)

// Script is the skill that is installed only while scripts.mode is on. It is not among Names.
const Script = prefix + "script"

// Known lists Names and Script.
func Known() []string { return append(Names(), Script) }

// offered lists the skills whose tools agents have.
func offered(settings *config.Config) []string {
	if settings.Scripts.On() {
		return Known()
	}
	return Names()
}

// concerning adds to those offered a skill that we installed while it was.
func concerning(offered []string, folder, shelf string) []string {
	return slices.DeleteFunc(Known(), func(skill string) bool {
		return !slices.Contains(offered, skill) && !slices.ContainsFunc([]string{folder, shelf}, func(place string) bool {
			found := inspect(place, skill)
			return found.ours() || found.State == Edited
		})
	})
}
