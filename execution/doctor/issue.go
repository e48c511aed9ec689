package doctor

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"sort"
	"strings"

	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/security"
)

const (
	maxFieldBytes = 4_096
	maxTitleBytes = 100
	// maxLinkBytes is under the 8 KiB at which web servers refuse a request.
	maxLinkBytes = 7_500
)

// Draft is what goes into a bug report. Every field is optional.
type Draft struct {
	Error, Context string
	// Health is the text of the health report.
	Health  string
	Version string
	// Home is the folder whose path must not be published.
	Home string
	// Tracker is the configured issueUrl.
	Tracker string
}

type issue struct {
	Title    string   `json:"title"`
	Report   string   `json:"report"`
	Link     *string  `json:"link"`
	Warnings []string `json:"warnings"`
}

// Issue writes a bug report in Markdown, without secrets or home paths.
func Issue(draft Draft) *result.Result {
	homes := homePattern(draft.Home)
	public := func(private string) string {
		return strings.TrimSpace(homes.ReplaceAllLiteralString(security.Clean(private), "~"))
	}
	failure, circumstances := public(draft.Error), public(draft.Context)
	headline, _, _ := strings.Cut(cmp.Or(failure, circumstances, "Problem report"), "\n")
	body := paragraphs("coagent8 "+draft.Version+" on "+platform,
		section("Error", failure), section("Context", circumstances), section("Doctor", public(draft.Health)))
	drafted := issue{Title: text.Clip(text.OneLine(headline), maxTitleBytes), Warnings: []string{}}
	drafted.Report = "# " + drafted.Title + "\n\n" + body

	outcome := &result.Result{Answer: drafted.Report}
	if draft.Tracker != "" {
		link, warning := newIssueLink(draft.Tracker, drafted.Title, body)
		if drafted.Link = orNull(link); link != "" {
			outcome.Answer += "\n\nTo file it, open: " + link
		}
		if warning != "" {
			drafted.Warnings = append(drafted.Warnings, warning)
		}
	}
	outcome.Data, outcome.Warnings = drafted, drafted.Warnings
	outcome.Notice("Nothing was sent. Read the report before you share it: a secret that looks like ordinary text is not removed.")
	return outcome
}

// section uses an indented code block, which no content can close.
func section(title, content string) string {
	if content == "" {
		return ""
	}
	return "## " + title + "\n\n" + text.Clip("    "+strings.ReplaceAll(content, "\n", "\n    "), maxFieldBytes)
}

// homePattern matches this user's home under either slash, escaped or not, and
// the usual homes of any user: a pasted error may come from another machine.
func homePattern(home string) *regexp.Regexp {
	const slash, user = `[/\\]{1,2}`, `[\pL\pN_.\-]*[\pL\pN_]`
	homes := []string{`\B/(?-i:home|Users)/` + user, `(?:\b[a-z]:|/mnt/[a-z])` + slash + `Users` + slash + user}
	endsInWord := regexp.MustCompile(`\w$`)
	resolved, _ := filepath.EvalSymlinks(home)
	for _, path := range []string{resolved, home} {
		parts := strings.FieldsFunc(strings.ToValidUTF8(path, ""), func(r rune) bool { return r == '/' || r == '\\' })
		if len(parts) == 0 || path == "." {
			continue
		}
		pattern := strings.Join(each(parts, regexp.QuoteMeta), slash)
		if path[0] == '/' || path[0] == '\\' {
			pattern = `[/\\]` + pattern
		}
		if endsInWord.MatchString(pattern) {
			pattern += `\b`
		}
		homes = append(homes, pattern)
	}
	pattern := regexp.MustCompile(`(?i)` + strings.Join(homes, "|"))
	pattern.Longest() // A user's name may hold a space.
	return pattern
}

// newIssueLink keeps the tracker's own parameters, such as labels.
func newIssueLink(tracker, title, body string) (link, warning string) {
	const unusable = "There is no link: issueUrl must be a short, valid URL that holds no credential."
	address, err := url.Parse(tracker)
	if err != nil || address.User != nil || security.Clean(tracker) != tracker {
		return "", unusable
	}
	if path := strings.TrimSuffix(address.Path, "/"); strings.HasSuffix(path, "/issues") {
		address = address.JoinPath("new")
	}
	query := address.Query()
	query.Set("title", title)
	with := func(body string) string {
		query.Set("body", body)
		address.RawQuery = query.Encode()
		return address.String()
	}
	if link = with(body); len(link) <= maxLinkBytes {
		return link, ""
	}
	fits := sort.Search(len(body), func(size int) bool { return len(with(text.Clip(body, size+1))) > maxLinkBytes })
	if fits == 0 {
		return "", unusable
	}
	return with(text.Clip(body, fits)), "The link holds only the start of the report. Paste the rest into the form."
}
