//go:build !windows

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkPin compares Open and Pin with `git status` and `git diff`, for 20
// changed files beside an untracked one of 500 MB.
func BenchmarkPin(b *testing.B) {
	for _, count := range []int{100, 50_000} {
		b.Run(fmt.Sprint(count, "-files"), func(b *testing.B) {
			p := projectOf(b, count)
			var ours, gits []time.Duration
			for b.Loop() {
				start := time.Now()
				s, err := p.open().Pin(b.Context(), "")
				ours = append(ours, time.Since(start))
				must(b, err)
				same(b, "files and gaps", []int{len(s.Change.Files), len(s.Change.Unread)}, []int{20, 1})
				start = time.Now()
				p.sh("git status; git diff")
				gits = append(gits, time.Since(start))
			}
			b.ReportMetric(median(ours), "pin-ms")
			b.ReportMetric(median(gits), "git-ms")
			b.ReportMetric(median(ours)/median(gits), "x-git")
		})
	}
}

// BenchmarkCheckout compares what a delegation does before its first turn with
// `git worktree add`.
func BenchmarkCheckout(b *testing.B) {
	p := projectOf(b, 5000)
	var ours, gits []time.Duration
	for b.Loop() {
		options, dir, start := p.options(), b.TempDir(), time.Now()
		r, err := Open(b.Context(), options)
		must(b, err)
		s, err := r.Pin(b.Context(), "")
		must(b, err)
		must(b, together(func() error { return r.Preserve(b.Context(), s.Tree) }, func() error {
			_, err := r.Checkout(b.Context(), s, filepath.Join(dir, "ours"))
			return err
		}))
		ours = append(ours, time.Since(start))
		start = time.Now()
		p.sh("git worktree add -q --detach '" + filepath.Join(dir, "gits") + "'")
		gits = append(gits, time.Since(start))
	}
	b.ReportMetric(median(ours), "checkout-ms")
	b.ReportMetric(median(gits), "git-ms")
	b.ReportMetric(median(ours)/median(gits), "x-git")
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func projectOf(b *testing.B, count int) project {
	p := newProject(b)
	name := func(i int) string { return fmt.Sprintf("d%d/f%d", i/100, i) }
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n")
	for i := range count {
		fmt.Fprintf(&stream, "M 644 inline %s\ndata <<END\nfile %d\nEND\n", name(i), i)
	}
	must(b, os.WriteFile(filepath.Join(p.env.Home(), "stream"), []byte(stream.String()), 0o600))
	// Files as new as the index would be read again each time, as no settled project's are.
	p.sh(`git fast-import --quiet <"$HOME/stream"; git reset -q --hard; find d* -type f -exec touch -t 202001010000 {} +; git status
		dd if=/dev/null of=large bs=1 seek=500000000`)
	for i := range 20 {
		must(b, os.WriteFile(filepath.Join(p.dir, name(i*count/20)), []byte("changed\n"), 0o600))
	}
	return p
}
