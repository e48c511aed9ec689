package main

import (
	"runtime/debug"
	"strings"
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
