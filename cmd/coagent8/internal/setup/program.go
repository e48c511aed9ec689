package setup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"coagent8/internal/proc"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/storage"
)

// startPatience allows for a virus scanner's first look at a new binary.
const startPatience = 20 * time.Second

// program is the binary that entries name.
type program struct {
	path string
	// source, if set, is the short-lived binary of which path is a copy.
	source string
}

func (r *run) copyPath() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(r.paths.Data, "bin", serverName+".exe")
	}
	return filepath.Join(r.paths.Data, "bin", serverName)
}

func (r *run) locateProgram() program {
	if isTemporary(r.Executable) && !sameFile(r.Executable, r.copyPath()) {
		return program{path: r.copyPath(), source: r.Executable}
	}
	// A package manager's link on PATH outlives the version that it points to.
	if link := proc.LookPath(serverName, r.Env.Get("PATH")); sameFile(link, r.Executable) && !isTemporary(link) {
		return program{path: link}
	}
	return program{path: r.Executable}
}

// isTemporary reports whether a binary lies where its owner may soon delete it.
func isTemporary(path string) bool { return isManaged(path) || inTemporaryFolder(path) }

// isManaged knows the folders that go with a cache, a project or one version of a package.
func isManaged(path string) bool {
	slashed := filepath.ToSlash(path)
	if outside, inside, found := strings.Cut(slashed, "/node_modules/"); found {
		// Only npm's global folder keeps a binary's path through an upgrade. It has no
		// package.json, and nests each package's dependencies in it.
		return !strings.HasPrefix(inside, serverName+"/node_modules/") || storage.Exists(filepath.Join(outside, "package.json"))
	}
	places := regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$` + // go run's work folder and cache
		`|/\.bun/install/cache/` +
		`|/xfs-[0-9a-f]{8}/` + // what Yarn puts on PATH for one command
		`|/extensions/[^/]+\.` + serverName + `-\d[^/]*/`) // an editor's extension
	folder := filepath.Dir(path)
	bundled := filepath.Base(folder) == "server" && storage.Exists(filepath.Join(filepath.Dir(folder), "manifest.json")) // MCPB
	return bundled || places.MatchString(slashed)
}

func inTemporaryFolder(path string) bool {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if sameFile(folder, os.TempDir()) {
			return true
		}
	}
	return false
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// placeProgram makes the copy, if one is needed and not yet there.
func (r *run) placeProgram() error {
	source := r.program.source
	if source == "" {
		return nil
	}
	binary, err := storage.Read(source, maxFileBytes)
	if err != nil {
		return err
	}
	if now, _ := readContent(r.program.path); !now.equal(content{binary, true}) || !proc.IsProgram(r.program.path) {
		if !r.request.DryRun {
			if err := storage.Write(r.program.path, binary, storage.WriteOptions{Durable: true, Mode: 0o700}); err != nil {
				return err
			}
		}
		r.report.Changes = append(r.report.Changes, Change{Action: "copy the binary", Path: r.program.path})
	}
	r.program.source = ""
	return nil
}

// nameCopy helps a user of npx or of the extension, who has no command to follow our advice with.
func (r *run) nameCopy() {
	if command := proc.LookPath(serverName, r.Env.Get("PATH")); r.program.path == r.copyPath() && (command == "" || isManaged(command)) {
		r.report.Notes = append(r.report.Notes, security.Clean("coagent8 is not on your PATH. Where a message names that command, run "+r.program.path+" instead."))
	}
}

const greeting = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"coagent8-setup","version":"1"}}}
`

const askForTools = `{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`

// prove starts an entry as a host would, and asks for its tools.
func (h host) prove(ctx context.Context, e entry, env security.Env) error {
	for name, value := range e.Env {
		if !h.references.is(name, value) {
			env = env.With(name, value)
		}
	}
	server, err := proc.Start(proc.Spec{Path: e.Command, Args: e.Args, Env: env})
	if err != nil {
		return err
	}
	defer server.Close()
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { server.Stop(0) })()

	type tool struct{ Name string }
	var reply struct{ Result struct{ Tools []tool } }
	lines := bufio.NewScanner(server.Stdout)
	for _, request := range []string{greeting, askForTools} {
		if _, err := io.WriteString(server.Stdin, request); err != nil || !lines.Scan() || json.Unmarshal(lines.Bytes(), &reply) != nil {
			server.Stop(0)
			return errors.New(strings.TrimSpace(fmt.Sprintf("%s gave no MCP reply (%s) %s",
				e.Command, server.Exit(), text.Clip(text.OneLine(server.Stderr()), 300))))
		}
	}
	if !slices.Contains(reply.Result.Tools, tool{"consult"}) {
		return fmt.Errorf("%s does not offer the consult tool", e.Command)
	}
	return nil
}
