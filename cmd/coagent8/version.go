package main

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/execution/result"
)

// release is set by the linker in release builds.
var release string

func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return strings.TrimPrefix(build.Main.Version, "v")
	}
	return "0.1.0-dev"
}

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  coagent8 version --json",
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			a.show(&result.Result{Answer: "coagent8 " + version(), Data: struct {
				Version string `json:"version"`
			}{version()}})
		},
	}
	a.jsonFlag(command)
	return command
}
