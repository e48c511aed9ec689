package e2e

import (
	"regexp"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const approvalPrompt = "Approve? [o]nce, [a]lways or [N]o: "

// atTerminal runs a command, and types keys at its first question.
func atTerminal(w *world.World, keys string, arguments ...string) world.Output {
	terminal := w.Terminal(w.Command(arguments...))
	terminal.Await(approvalPrompt)
	terminal.Type(keys)
	return terminal.Wait()
}

func TestPromptApprovesOnceAndAlways(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, atTerminal(w, "what?\no\n", "consult", "-m", dearModel, "q"), 0, "30 USD", "CoAgent8: codex - "+dearModel)
	stillRefused(t, w, 1)
	exits(t, atTerminal(w, "A\n", "consult", "-m", dearModel, "q"), 0)
	exits(t, w.Run("consult", "-m", dearModel, "q"), 0)
}

func TestPromptApprovesNothingElse(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	for keys, code := range map[string]int{"n\n": 3, "\n": 3, "\x04": 3, "a\x04\x04": 3, "\x03": 130} {
		exits(t, atTerminal(w, keys, "consult", "-m", dearModel, "q"), code)
		stillRefused(t, w, 0)
	}
}

func TestPromptReadsTheTerminalAndNotAPipe(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	for calls, keys := range []string{"no\n", "once\n"} {
		piped := w.Command("consult", "-m", dearModel)
		piped.Stdin = strings.NewReader("always\n")
		terminal := w.Terminal(piped)
		terminal.Await(approvalPrompt)
		terminal.Type(keys)
		terminal.Wait()
		stillRefused(t, w, calls)
	}
	piped := w.Command("approve")
	piped.Stdin = strings.NewReader("always\n")
	exits(t, w.Terminal(piped).Wait(), 3, "POLICY_DENIED")
	stillRefused(t, w, 1)
}

func TestChangeWhileThePromptIsOpenVoidsItsAnswer(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	terminal := w.Terminal(w.Command("consult", "-m", dearModel, "q"))
	terminal.Await(approvalPrompt)
	repriceDearModel(w, 300)
	terminal.Type("always\n")
	exits(t, terminal.Wait(), 3, "POLICY_DENIED", "changed")
	stillRefused(t, w, 0)
}

func TestApproveOnceServesOneSuchCall(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex", "claude")
		exits(t, w.Terminal(w.Command("approve")).Wait(), 0, "Nothing was refused")
		host, forms := answering(w, era, world.FormAnswer{Action: "cancel"})
		fails(t, host.Call("consult", dearCall), "POLICY_DENIED")
		exits(t, atTerminal(w, "o\n", "approve"), 0, "Request 1 of 1", dearModel, "30 USD", w.Repo, "one call within 10 minutes")
		exits(t, w.Terminal(w.Command("approve")).Wait(), 0, "Nothing was refused")

		elsewhere := t.TempDir()
		w.Git("init", "--quiet", elsewhere)
		exits(t, w.Run("consult", "-C", elsewhere, "-m", dearModel, "q"), 3, "POLICY_DENIED")
		exits(t, w.Run("consult", "-m", "fable", "q"), 3, "POLICY_DENIED")
		succeeds(t, host.Call("consult", dearCall))
		equal(t, "forms", len(forms), 1)
		stillRefused(t, w, 1)
	})
}

func TestApproveAsksAboutEachRefusalLatestFirst(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	stillRefused(t, w, 0)
	stillRefused(t, w, 0)
	exits(t, w.Run("consult", "-m", "fable", "q"), 3)
	terminal := w.Terminal(w.Command("approve"))
	for _, step := range [][2]string{{"claude-fable-5-2", "always\n"}, {dearModel, "no\n"}} {
		terminal.Await(step[0])
		terminal.Await(approvalPrompt)
		terminal.Type(step[1])
	}
	exits(t, terminal.Wait(), 0, "Request 2 of 2", "Approved and remembered", "Not approved")
	stillRefused(t, w, 0)
	exits(t, atTerminal(w, "\n", "approve"), 1, "Not approved")
	for range 2 {
		exits(t, w.Run("consult", "-m", "fable", "q"), 0)
	}
}

func TestGrantYieldsToANewPriceOrRule(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	stillRefused(t, w, 0)
	exits(t, atTerminal(w, "once\n", "approve"), 0)
	configure(w, `{"governance":{"models":{"deny":["gpt-5.5"]}}}`)
	exits(t, w.Run("consult", "-m", dearModel, "q"), 3, "governance.models.deny")
	configure(w, `{}`)
	repriceDearModel(w, 300)
	stillRefused(t, w, 0)
}

func TestApproveRemembersNothingThatARuleHasOvertaken(t *testing.T) {
	forEach(t, []string{"deny", "ask"}, func(t *testing.T, list string) {
		w := world.New(t, "codex")
		stillRefused(t, w, 0)
		rules := `{"governance":{"models":{"` + list + `":["gpt-5.5"]}}}`
		configure(w, rules)
		exits(t, atTerminal(w, "always\n", "approve"), 3, "has changed")
		equal(t, "configuration", w.Read(w.Data+"/config.json"), rules)
	})
}

func TestGrantGoesToOneOfManyRacers(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	stillRefused(t, w, 0)
	exits(t, atTerminal(w, "once\n", "approve"), 0)
	hosts := []*world.Client{w.MCP(world.MCPOptions{}), w.MCP(world.MCPOptions{Modern: true}), w.MCP(world.MCPOptions{})}
	var calls []*world.Call
	for i := range 12 {
		calls = append(calls, hosts[i%len(hosts)].Start("consult", dearCall))
	}
	winners := 0
	for _, call := range calls {
		if got := call.Wait(); got.IsError {
			fails(t, got, "POLICY_DENIED", "`coagent8 approve`")
		} else {
			winners++
		}
	}
	equal(t, "winners", winners, 1)
	modelCalls(t, w, 1)
}

func TestTerminalShowsElapsedTimeAndActivity(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	release := make(chan struct{})
	say(w, reply{Text: "The answer.", Stall: release})
	terminal := w.Terminal(w.Command("consult", "-m", dearModel, "q"))
	terminal.Await(approvalPrompt)
	terminal.Type("once\n")
	terminal.Await("s] codex: writing")
	world.Eventually(t, "the clock moves", func() bool {
		return regexp.MustCompile(`\r\[[1-9]\d*s\] codex: writing`).MatchString(terminal.Screen())
	})
	close(release)
	screen := exits(t, terminal.Wait(), 0, approvalPrompt+"once\n", " \rThe answer.\n")
	lacks(t, screen, "\x1b")

	equal(t, "standard error of a pipe", w.Run("consult", "q").Stderr, "")
}
