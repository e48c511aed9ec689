package workspace

import (
	"context"
	"iter"
	"path"
	"strings"

	"coagent8/internal/proc"
)

// stored is what a tree or an index has at one path.
type stored struct{ mode, id string }

func (s stored) isFile() bool { return strings.HasPrefix(s.mode, "100") }

// listing is a whole tree or index, by path.
type listing map[string]stored

func (g git) listTree(ctx context.Context, tree string) (listing, error) {
	return g.list(ctx, 2, "ls-tree", "-r", "-z", "--full-tree", tree)
}

func (g git) listIndex(ctx context.Context) (listing, error) {
	return g.list(ctx, 1, "ls-files", "-z", "--stage")
}

func (g git) list(ctx context.Context, idField int, args ...string) (listing, error) {
	output, err := g.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	files := listing{}
	for _, line := range nulSeparated(output) {
		details, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(details)
		if len(fields) != 3 {
			return nil, unexpectedOutput(args[0])
		}
		files[name] = stored{fields[0], fields[idField]}
	}
	return files, nil
}

// named picks the regular files of one name, in any folder.
func (l listing) named(base string) listing {
	picked := listing{}
	for name, file := range l {
		if file.isFile() && strings.EqualFold(path.Base(name), base) {
			picked[name] = file
		}
	}
	return picked
}

// isCargoBuild says whether a path is where Cargo builds one of these projects.
func (l listing) isCargoBuild(name string) bool {
	return path.Base(name) == "target" && l[path.Join(path.Dir(name), "Cargo.toml")].isFile()
}

// foldersOf has every folder that holds one of the paths, however deep.
func foldersOf(names iter.Seq[string]) map[string]bool {
	folders := map[string]bool{}
	for name := range names {
		for folder := path.Dir(name); folder != "." && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

// onPaths runs a command that reads paths from its input, if there are any.
func (g git) onPaths(ctx context.Context, paths []string, args ...string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	return g.execute(ctx, proc.RunOptions{Stdin: nulTerminated(paths), MaxStdout: maxListing}, append(args, "-z", "--stdin"))
}

// attributes gives each path the values of the attributes in args, run together.
func (g git) attributes(ctx context.Context, paths []string, args ...string) (map[string]string, error) {
	output, err := g.onPaths(ctx, paths, append([]string{"check-attr"}, args...)...)
	values := map[string]string{}
	for fields := strings.Split(output, "\x00"); len(fields) >= 3; fields = fields[3:] {
		values[fields[0]] += fields[2]
	}
	return values, err
}

func nulSeparated(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
