package review

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"coagent8/internal/contract"
	"coagent8/workspace"
)

func TestPartsHoldEveryByteOnceAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 8))
	continued := regexp.MustCompile(`\(the diff of f\d+, continued from another part\)\n`)
	for round := range 40 {
		var change workspace.Change
		var whole strings.Builder
		for i := range 1 + random.IntN(6) {
			unit := []string{"+zażółć 🙂\n", "🙂€"}[random.IntN(2)]
			size := random.IntN([]int{100, partSize, 3 * partSize}[random.IntN(3)])
			file := edited(fmt.Sprint("f", i), fmt.Sprintf("diff f%d\n%s\n", i, strings.Repeat(unit, size/len(unit))))
			change.Files = append(change.Files, file)
			whole.WriteString(file.Patch)
		}
		parts := split(change)
		if continued.ReplaceAllString(strings.Join(parts, ""), "") != whole.String() {
			t.Fatalf("round %d: the parts are not the diff", round)
		}
		for _, part := range parts {
			if size := len(continued.ReplaceAllString(part, "")); size == 0 || size > partSize || !utf8.ValidString(part) {
				t.Fatalf("round %d: a part of %d bytes, valid UTF-8: %v", round, size, utf8.ValidString(part))
			}
		}
		for _, file := range change.Files {
			if len(file.Patch) <= partSize && !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, file.Patch) }) {
				t.Fatalf("round %d: %s fits a part, and was cut", round, file.Path)
			}
		}
	}
}

func TestLargeFileIsCutAtALineAndNamedAgain(t *testing.T) {
	parts := split(changeOf(edited("big.go", strings.Repeat("+a line\n+another\n", partSize/10))))
	equal(t, "parts", len(parts), 2)
	contains(t, parts[1], "(the diff of big.go, continued from another part)\n+a")
}

func TestTextThatIsNotUTF8StaysReadable(t *testing.T) {
	equal(t, "parts", split(changeOf(edited("a", "+caf\xe9\r\n"), leftOut("b", "binary"))), []string{"+caf\uFFFD\r\n"})
}

func TestSizeLimit(t *testing.T) {
	half := edited("a", strings.Repeat("x", MaxDiff/2))
	if err := CheckSize(changeOf(half, half)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for _, change := range []workspace.Change{changeOf(half, half, edited("b", "x")), {TooLarge: true}} {
		if err := CheckSize(change); !contract.HasCode(err, contract.InputLimit) {
			t.Errorf("over the limit: %v", err)
		}
	}
}

func TestSizeLimitBlamesTheMostBytes(t *testing.T) {
	small := workspace.File{Path: "small", Added: 2, Patch: "+a\n+b\n"}
	contains(t, CheckSize(changeOf(edited("wide", strings.Repeat("x", MaxDiff)), small)).Error(), "that of wide, with 3145728 bytes")
	contains(t, CheckSize(workspace.Change{Files: []workspace.File{small}, TooLarge: true, Largest: "unread", LargestBytes: 4e6}).Error(), "that of unread,")
}
