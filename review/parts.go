package review

import (
	"fmt"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/workspace"
)

const (
	// MaxDiff bounds the diff of one review, in bytes.
	MaxDiff = 3 << 20
	// partSize is about 60,000 tokens, which leaves a model room to read around it.
	partSize = 200 << 10
)

// Size is the length of the diff that reviewers would get.
func Size(change workspace.Change) int {
	size := 0
	for _, file := range change.Files {
		size += len(file.Patch)
	}
	return size
}

// CheckSize refuses a change that is too large to review.
func CheckSize(change workspace.Change) error {
	if !change.TooLarge && Size(change) <= MaxDiff {
		return nil
	}
	largest, size := change.Largest, change.LargestBytes
	for _, file := range change.Files {
		if len(file.Patch) > size {
			largest, size = file.Path, len(file.Patch)
		}
	}
	return contract.Errorf(contract.InputLimit, "The diff of these %s is over the limit of %d MiB; the largest is that of %s, with %d bytes. "+
		"Review it a commit at a time, narrow it with paths, or stage a part and use the scope staged. Have Git ignore generated files, or first commit a .gitattributes that marks them linguist-generated.",
		text.Count(len(change.Files), "file"), MaxDiff>>20, workspace.Quote(largest), size)
}

// StandsFor reports whether what has changed since a round can be reviewed in
// place of the whole change. A file that only one of them omits would go unread,
// or be sent after all.
func StandsFor(since, whole workspace.Change) bool {
	omitted := map[string]string{}
	for _, file := range whole.Files {
		omitted[file.Path] = file.Omitted
	}
	return CheckSize(since) == nil && !slices.ContainsFunc(since.Files, func(file workspace.File) bool {
		reason, inWhole := omitted[file.Path]
		return inWhole && reason != file.Omitted
	})
}

// split packs whole files into parts, in order, which keeps a folder together.
// Only a file that fills a part by itself is cut. There is always one part.
func split(change workspace.Change) []string {
	var parts []string
	var part strings.Builder
	for _, file := range change.Files {
		for _, piece := range pieces(file) {
			if part.Len() > 0 && part.Len()+len(piece) > partSize {
				parts = append(parts, part.String())
				part.Reset()
			}
			part.WriteString(piece)
		}
	}
	return append(parts, part.String())
}

func pieces(file workspace.File) []string {
	var cut []string
	for rest := strings.ToValidUTF8(file.Patch, "\uFFFD"); rest != ""; {
		piece := text.Head(rest, partSize)
		if end := strings.LastIndexByte(piece, '\n'); len(piece) < len(rest) && end > partSize/2 {
			piece = piece[:end+1]
		}
		if rest = rest[len(piece):]; len(cut) > 0 {
			piece = fmt.Sprintf("(the diff of %s, continued from another part)\n%s", workspace.Quote(file.Path), piece)
		}
		cut = append(cut, piece)
	}
	return cut
}
