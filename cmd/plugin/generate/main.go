// Command generate writes the plugin for Claude Code and Codex, and the two
// marketplace files that list it. Run it at the top of the repository.
//
// It runs `coagent8 setup` in a throwaway home and packs what that wrote, so the
// plugin cannot have other limits, variables or skills than setup gives.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"coagent8/internal/proc"
)

func main() {
	version := flag.String("version", "", "the plugin's version (default: the committed one)")
	out := flag.String("out", ".", "the `folder` to write the marketplace to, laid out as the repository is")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), *version, *out); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, version, out string) (err error) {
	if version == "" {
		if version, err = versionIn("."); err != nil {
			return fmt.Errorf("run this at the top of the repository: %w", err)
		}
	}
	scratch, err := os.MkdirTemp("", "coagent8-plugin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "coagent8.exe") // Windows needs the ending, and no other system minds it.
	if err := execute(ctx, proc.LookPath("go", os.Getenv("PATH")), os.Environ(), "build", "-o", binary, "coagent8/cmd/coagent8"); err != nil {
		return err
	}
	files, err := generate(ctx, binary, filepath.Join(scratch, "home"), version)
	if err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(out, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func versionIn(root string) (string, error) {
	var committed manifest
	err := decode(filepath.Join(root, claudeManifest), json.Unmarshal, &committed)
	return committed.Version, err
}

func decode(path string, unmarshal func([]byte, any) error, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return unmarshal(data, into)
}

func execute(ctx context.Context, program string, env []string, args ...string) error {
	output, err := proc.Run(ctx, proc.Spec{Path: program, Args: args, Env: env, MergeStderr: true}, proc.RunOptions{})
	if err == nil && output.Exit.Code != 0 {
		err = fmt.Errorf("%s %s: %s\n%s", filepath.Base(program), args[0], output.Exit, output.Stdout)
	}
	return err
}
