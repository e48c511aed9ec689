package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

type draftedIssue struct {
	Title, Report string
	Link          *string
	Warnings      []string
}

func TestIssueHasNoSecretOrHomePath(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	key := "ghp_" + strings.Repeat("Ab3dE6gH9", 4)
	host := w.MCP(world.MCPOptions{})
	got := succeeds(t, host.Call("issue", args{
		"error_message": "Error [TIMEOUT]: cannot open " + filepath.Join(w.Home, "notes") + " with " + key,
		"context":       `in C:\Users\heliotrope\app and "/Users/heliotrope/app", not src/home/page.go` + "\x1b[31m",
	}.String()), "## Error", "Error [TIMEOUT]: cannot open "+filepath.Join("~", "notes"), `in ~\app and "~/app", not src/home/page.go`,
		"## Doctor", "Ready: codex.", filepath.Join("~", ".coagent8"), "Nothing was sent")
	lacks(t, got.Text, w.Home, "Ab3dE6gH9", "heliotrope", "\x1b", "To file it")

	starts := w.Starts("codex")
	lacks(t, succeeds(t, host.Call("issue", `{"include_doctor":false}`), "# Problem report").Text, "## Doctor")
	equal(t, "starts without doctor", w.Starts("codex"), starts)
	modelCalls(t, w, 0)

	configure(w, `{"governance":`)
	lacks(t, exits(t, w.Run("issue"), 0, "CONFIG_INVALID"), w.Home)
}

func TestIssueLinkIsEncodedAndNeverOpened(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	tracker := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the tracker was contacted") }))
	defer tracker.Close()
	configure(w, `{"issueUrl":"`+tracker.URL+`/o/r/issues?labels=bug"}`)
	const failure = "a&b=c #1 + 100% zażółć"
	drafted := decode[draftedIssue](t, exits(t, w.Run("issue", "--json", "--include-doctor=false", "--error-message", failure), 0))
	link, err := url.Parse(*drafted.Link)
	must(t, err)
	query := link.Query()
	equal(t, "link", []string{link.Path, query.Get("labels"), query.Get("title")}, []string{"/o/r/issues/new", "bug", failure})
	equal(t, "body", "# "+failure+"\n\n"+query.Get("body"), drafted.Report)

	huge := succeeds(t, w.MCP(world.MCPOptions{}).Call("issue", args{"error_message": lines(1 << 20), "context": strings.Repeat("`\n", 9000)}.String()),
		"## Doctor", "Warning: The link holds only the start")
	lacks(t, huge.Text, "The answer is cut")
	report, _, _ := strings.Cut(huge.Text, "\n\nTo file it")
	for _, section := range strings.Split(report, "\n\n## ")[1:] {
		if title, field, _ := strings.Cut(section, "\n\n"); len(field) > 4096 {
			t.Errorf("%s has %d bytes", title, len(field))
		}
	}
	if size := len(huge.Line("To file it")); size > 8000 {
		t.Errorf("the link has %d bytes", size)
	}

	configure(w, `{"issueUrl":"https://me:marzipan@tracker.invalid/new"}`)
	lacks(t, exits(t, w.Run("issue"), 0, "There is no link"), "marzipan")
}
