package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

const usualMarkerSize = 7

// Conflicts lists the files of a snapshot's Change that are unmerged, or that have more
// conflict markers than before it.
func (r *Repository) Conflicts(ctx context.Context, s *Snapshot) ([]string, error) {
	var suspects, objects []string
	for _, file := range s.Change.Files {
		if mayGainMarkers(file) {
			suspects = append(suspects, file.Path)
			objects = append(objects, s.Base+":"+cmp.Or(file.OldPath, file.Path), s.Tree+":"+file.Path)
		}
	}
	sizes, err := r.markerSizes(ctx, s.Base, suspects)
	if err != nil {
		return nil, err
	}
	counts := make([]int, len(objects))
	err = r.bare.readObjects(ctx, objects, func(i int, _, kind string, content io.Reader) error {
		if name := suspects[i/2]; kind == "blob" {
			counts[i] = countMarkers(content, cmp.Or(sizes[name], usualMarkerSize), slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name))))
		}
		return nil
	})
	conflicts := slices.Clone(s.unmerged)
	for i, name := range suspects {
		if counts[2*i+1] > counts[2*i] {
			conflicts = append(conflicts, name)
		}
	}
	slices.Sort(conflicts)
	return slices.Compact(conflicts), err
}

// mayGainMarkers is true of text that has no patch too: lock files conflict most of all.
func mayGainMarkers(file File) bool {
	if file.Omitted != "" {
		return file.Status != Deleted && !slices.Contains([]string{omittedBinary, omittedPointer, omittedNested, omittedSpecial}, file.Omitted)
	}
	return strings.Contains(file.Patch, "\n+<<<<<<<") || strings.Contains(file.Patch, "\n+>>>>>>>")
}

// markerSizes reads the attribute by which a file that is meant to hold markers tells Git so.
func (r *Repository) markerSizes(ctx context.Context, base string, paths []string) (map[string]int, error) {
	attribute := newBaseAttribute("conflict-marker-size", base, paths)
	if err := r.bare.readObjects(ctx, attribute.objects, attribute.visit); err != nil {
		return nil, err
	}
	values, err := attribute.values(ctx, r, paths)
	sizes := map[string]int{}
	for name, value := range values {
		if size, _ := strconv.Atoi(value); size > 0 {
			sizes[name] = size
		}
	}
	return sizes, err
}

// countMarkers counts the lines that open a conflict, and those that close one after its
// divider. A divider alone is an underline, and a closing line alone a deep quotation.
// In Markdown, a fenced block is an example.
func countMarkers(content io.Reader, size int, markdown bool) (count int) {
	lines := bufio.NewReader(content)
	var divided, inLongLine bool
	var fence []byte
	for {
		line, more, err := lines.ReadLine()
		if err != nil {
			return count
		}
		// after gives what follows a run of exactly size signs.
		after := func(sign string) (string, bool) {
			rest := bytes.TrimLeft(line, sign)
			return string(rest[:min(len(rest), 1)]), len(line)-len(rest) == size
		}
		labelled := func(sign string) bool { next, ok := after(sign); return ok && next == " " }
		trimmed := bytes.TrimSpace(line)
		switch next, divider := after("="); {
		case inLongLine:
		case fence != nil:
			if bytes.HasPrefix(trimmed, fence) && len(bytes.Trim(trimmed, "`~")) == 0 {
				fence = nil
			}
		case markdown && (bytes.HasPrefix(trimmed, []byte("```")) || bytes.HasPrefix(trimmed, []byte("~~~"))):
			if info := bytes.TrimLeft(trimmed, "`~"); !bytes.Contains(info, []byte("`")) {
				fence = bytes.Clone(trimmed[:len(trimmed)-len(info)])
			}
		case labelled("<"):
			count++
		case divider && next == "":
			divided = !markdown
		case divided && labelled(">"):
			count, divided = count+1, false
		}
		inLongLine = more
	}
}
