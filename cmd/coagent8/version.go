package main

import (
	"os"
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
			if !a.json {
				a.print(os.Stdout, "coagent8 "+version())
				return
			}
			a.printJSON(struct {
				SchemaVersion int    `json:"schemaVersion"`
				Version       string `json:"version"`
			}{result.SchemaVersion, version()})
		},
	}
	a.jsonFlag(command)
	return command
}
