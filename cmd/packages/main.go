// Command packages wraps built binaries as npm packages and MCPB bundles, and
// writes their server.json. .ci/packages runs it, in the repository's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

const (
	name        = "coagent8"
	description = "Lets your coding agent consult, get a review from, or delegate to another one."
	license     = "MIT"
)

// release is what all packages share.
type release struct {
	version    string
	repository string // OWNER/NAME on GitHub
	source     string // the repository's root
	notices    string
	out        string
}

// target is one system's binary. The system and the processor have Node's names.
type target struct{ system, cpu, binary string }

func (t target) id() string { return t.system + "-" + t.cpu }

func (t target) program() string {
	if t.system == "win32" {
		return name + ".exe"
	}
	return name
}

func (r release) url() string { return "https://github.com/" + r.repository }

func main() {
	r := release{source: "."}
	flag.StringVar(&r.version, "version", "", "the version, such as 1.2.3")
	flag.StringVar(&r.repository, "repository", "", "OWNER/NAME on GitHub")
	flag.StringVar(&r.notices, "notices", "", "the file that .ci/notices wrote")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.Parse()
	if err := r.build(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// build takes arguments such as linux-x64=FILE.
func (r release) build(binaries []string) error {
	if r.version == "" || r.repository == "" || r.notices == "" || len(binaries) == 0 {
		return errors.New("give -version, -repository, -notices, and for each target an argument such as linux-x64=FILE")
	}
	var targets []target
	form := regexp.MustCompile(`^(linux|darwin|win32)-(x64|arm64)=(.+)$`)
	for _, binary := range binaries {
		match := form.FindStringSubmatch(binary)
		if match == nil {
			return fmt.Errorf("%q is not a target and its binary, such as linux-x64=FILE", binary)
		}
		targets = append(targets, target{match[1], match[2], match[3]})
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if err := r.writeNPM(targets); err != nil {
		return err
	}
	return r.writeBundles(targets)
}

// withLicences adds the files that each package carries.
func (r release) withLicences(files ...file) []file {
	return append(files, file{name: "LICENSE", from: filepath.Join(r.source, "LICENSE")}, file{name: "NOTICES.txt", from: r.notices})
}
