package result

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
)

// MaxCharacters bounds a tool result, in UTF-16 units as hosts count them.
const MaxCharacters = 24_000

// Bounds, in bytes, on what shares a page with the answer.
const (
	maxErrorBytes      = 4_000
	maxFooterLineBytes = 1_000
	maxFooterBytes     = 8_000
)

// Text returns the whole result: the error if any, the answer, the footer.
func (r *Result) Text() string {
	return join(r.errorText(), r.memberText(), quoteLookalikes(r.Body()[r.from:]), strings.Join(r.footer(), "\n"))
}

// Page is Text within MaxCharacters.
func (r *Result) Page() string {
	head, footer, members := text.Clip(r.errorText(), maxErrorBytes), bounded(r.footer()), r.shownMembers()
	const noticeRoom = 300
	room := MaxCharacters - characters(join(head, "-", strings.Join(footer, "\n"))) - noticeRoom
	var texts []string
	for _, member := range members {
		texts, room = append(texts, member.Answer), room-characters(member.heading())-len(member.Name)-noticeRoom
	}
	body := r.Body()[r.from:]
	shown := share(append(texts, body), room)

	sections := []string{head}
	for i, member := range members {
		if sections = append(sections, member.section(shown[i])); len(shown[i]) < len(member.Answer) {
			// A member's own session may move on, but until the panel ends only that has its text.
			handle, cursor := r.Handle, memberCursor(i+1, r.Run, len(shown[i]))
			if r.State == Running {
				handle, cursor = valueOf(member.Handle), Cursor(member.Run, len(shown[i]))
			}
			footer = append(footer, r.cutNotice("The answer of "+member.Name, handle, cursor, len(shown[i]), len(member.Answer)))
		}
	}
	last := shown[len(members)]
	if len(last) < len(body) {
		end := r.from + len(last)
		footer = append(footer, r.cutNotice("The answer", r.Handle, memberCursor(r.member, r.Run, end), end, r.from+len(body)))
	}
	return join(append(sections, quoteLookalikes(last), strings.Join(footer, "\n"))...)
}

// Body is the text that a cursor pages through. A panel's members have their own.
func (r *Result) Body() string {
	if r.member > 0 {
		return r.Members[r.member-1].Answer
	}
	return join(append([]string{r.proofTally(), r.Answer}, r.details()...)...)
}

func (r *Result) cutNotice(what, handle, cursor string, shown, whole int) string {
	notice := fmt.Sprintf("%s is cut after %d of %d bytes.", what, shown, whole)
	if handle != "" {
		notice += fmt.Sprintf(" For the rest, call `session` with action=%s, the handle %s and cursor=%s", cmp.Or(r.pagedBy, "result"), handle, cursor)
	}
	return footerLine("Notice", notice)
}

// Cursor names a byte of the Body of one of a session's results.
func Cursor(run, offset int) string { return fmt.Sprintf("%d-%d", run, offset) }

// memberCursor is Cursor for the answer of a panel's member, counted from 1. With
// 0 it is Cursor itself.
func memberCursor(member, run, offset int) string {
	if member == 0 {
		return Cursor(run, offset)
	}
	return fmt.Sprintf("%s-%d", Cursor(run, offset), member)
}

// Seek makes the text start at a cursor from an earlier Page. The empty cursor
// is the start.
func (r *Result) Seek(cursor string) error {
	if cursor == "" {
		return nil
	}
	var run, offset, member int
	_, _ = fmt.Sscanf(cursor, "%d-%d-%d", &run, &offset, &member) // Printing it again tests it.
	body := r.Body()
	if member > 0 && member <= len(r.Members) && offset > 0 {
		body = r.Members[member-1].Answer
	} else if run == r.Run {
		member = 0
	}
	switch wellFormed := cursor == memberCursor(member, run, offset); {
	case wellFormed && run != r.Run:
		return contract.BadArgument("That cursor is for another result of this session. Ask again without it, or read the session's history.")
	case !wellFormed || offset < 0 || offset > 0 && (offset >= len(body) || !utf8.RuneStart(body[offset])):
		return contract.BadArgument("%q is not a cursor of this result. Use the one in the Notice of the page before.", text.Clip(cursor, 80))
	}
	r.from, r.member = offset, member
	return nil
}

// ShowPatch makes a patch the answer, from a cursor on. Cursors hold for that very patch only.
func (r *Result) ShowPatch(patch []byte, cursor string) error {
	r.Answer = cmp.Or(security.Clean(strings.TrimSuffix(string(patch), "\n")), "The patch is empty.")
	r.Run, r.pagedBy = int(crc32.ChecksumIEEE(patch)>>1), "diff"
	if r.Seek(cursor) != nil {
		r.Answer = ""
		return contract.BadArgument("%q is not a cursor of this patch, which may have changed. Ask again without it.", text.Clip(cursor, 80))
	}
	return nil
}

func (r *Result) errorText() string {
	if r.Error == nil {
		return ""
	}
	code := string(r.Error.Code)
	if r.Error.Retryable {
		code += ", retryable"
	}
	// The message may quote a CLI. Its first line follows our prefix.
	first, rest, _ := strings.Cut(r.Error.Message, "\n")
	return strings.TrimSpace(fmt.Sprintf("Error [%s]: %s\n%s", code, first, quoteLookalikes(rest)))
}

func bounded(footer []string) []string {
	size := 0
	for i, line := range footer {
		footer[i] = text.Clip(line, maxFooterLineBytes)
		if size += len(footer[i]); size > maxFooterBytes {
			return append(footer[:i], footerLine("Notice", text.Count(len(footer)-i, "more footer line")+" did not fit."))
		}
	}
	return footer
}

// fit returns the longest start of body that is within room once quoted.
func fit(body string, room int) string {
	// No character has more units than bytes, so this fits even if every line is quoted.
	if len(body)+len("> ")*(strings.Count(body, "\n")+1) <= room {
		return body
	}
	end := 0
	for line := range strings.Lines(text.Head(body, 3*room)) {
		if looksLikeFooter(line) {
			room -= len("> ")
		}
		for _, r := range line {
			if room -= utf16.RuneLen(r); room < 0 {
				return body[:end]
			}
			end += utf8.RuneLen(r)
		}
	}
	return body[:end]
}

func characters(s string) (count int) {
	for _, r := range s {
		count += utf16.RuneLen(r)
	}
	return count
}

func join(sections ...string) string {
	var present []string
	for _, section := range sections {
		if section != "" {
			present = append(present, section)
		}
	}
	return strings.Join(present, "\n\n")
}
