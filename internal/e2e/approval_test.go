package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"coagent8/fixtures/world"
)

const (
	dearModel = "gpt-5.5"
	dearCall  = `{"proposal":"q","model":"gpt-5.5"}`
)

func accept(content string) world.FormAnswer {
	return world.FormAnswer{Action: "accept", Content: json.RawMessage(content)}
}

func once() world.FormAnswer   { return accept(`{"approve":true}`) }
func always() world.FormAnswer { return accept(`{"approve":true,"remember":true}`) }

// answering returns a host that gives one answer to every form, and the forms.
func answering(w *world.World, era world.MCPOptions, answer world.FormAnswer) (*world.Client, chan world.Form) {
	forms := make(chan world.Form, 10)
	era.Elicit = func(form world.Form) world.FormAnswer {
		forms <- form
		return answer
	}
	return w.MCP(era), forms
}

// stillRefused shows that no model ran, and that nothing was remembered.
func stillRefused(t *testing.T, w *world.World, earlierCalls int) {
	t.Helper()
	exits(t, w.Run("consult", "--model", dearModel, "q"), 3, "Error [POLICY_DENIED]", "`coagent8 approve`")
	modelCalls(t, w, earlierCalls)
}

// noted reads what `coagent8 approve` would show. A request is noted as its form
// opens, and again, with a new time, once the server has given up on that form.
func noted(w *world.World) string {
	content, _ := os.ReadFile(filepath.Join(w.Data, "state", "approvals.json"))
	return string(content)
}

func awaitRefusal(t *testing.T, w *world.World, atOpening string) {
	t.Helper()
	contains(t, atOpening, dearModel)
	world.Eventually(t, "the refusal is noted", func() bool { return noted(w) != atOpening && strings.Contains(noted(w), dearModel) })
}

func TestFirstConsultNeedsNoApproval(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		for _, prices := range []priceList{{"gpt-other": 1}, {"gpt-6.3-astra": 500, "claude-opus-5-6": 500, "gemini-3.8-flash": 500}} {
			w := world.New(t, cli)
			w.SetPrices(prices)
			host, forms := answering(w, world.MCPOptions{}, world.FormAnswer{Action: "decline"})
			lacks(t, succeeds(t, host.Call("consult", `{"proposal":"q"}`), "CoAgent8: "+cli).Text, "Warning:")
			equal(t, "forms", len(forms), 0)
		}
	})
}

func TestApprovalRulesApplyInOrder(t *testing.T) {
	const runs, asks, denied = "", "`coagent8 approve`", "governance.models.deny"
	type rule struct{ config, model, outcome, reason string }
	forCases(t, map[string]rule{
		"cheap":                  {`{}`, "haiku", runs, ""},
		"dear default by alias":  {`{}`, "opus", runs, ""},
		"dear":                   {`{}`, "fable", asks, "askAbovePrice"},
		"unknown price":          {`{}`, "claude-unheard-of", asks, "unknown"},
		"configured default":     {`{"backends":{"claude":{"defaultModel":"fable"}}}`, "", runs, ""},
		"multiple of default":    {`{"backends":{"claude":{"defaultModel":"haiku"}}}`, "sonnet", asks, "2 times"},
		"askForDefault":          {`{"governance":{"askForDefault":true}}`, "", asks, "askForDefault"},
		"neverAsk":               {`{"governance":{"models":{"neverAsk":["claude-fable-5-2"]}}}`, "fable", runs, ""},
		"alwaysAsk beats allow":  {`{"governance":{"models":{"alwaysAsk":["haiku"],"allow":["haiku"]}}}`, "claude-haiku-5-5", asks, "governance.models.ask"},
		"deny beats ask":         {`{"governance":{"models":{"deny":["haiku"],"ask":["haiku"],"allow":["haiku"]}}}`, "HAIKU", denied, ""},
		"default is no alias":    {`{"governance":{"models":{"deny":["opus"]}}}`, "Default", denied, ""},
		"default by that name":   {`{}`, "default", runs, ""},
		"deny beats the default": {`{"governance":{"models":{"deny":["claude-opus-5-6"]}}}`, "", denied, ""},
	}, func(t *testing.T, c rule) {
		w := world.New(t, "claude")
		configure(w, c.config)
		host, forms := answering(w, world.MCPOptions{}, world.FormAnswer{Action: "decline"})
		got := host.Call("consult", args{"proposal": "q", "model": c.model}.String())
		equal(t, "a form was shown", len(forms) > 0, c.outcome == asks)
		if c.outcome == runs {
			succeeds(t, got)
			return
		}
		fails(t, got, "POLICY_DENIED", c.outcome, c.reason)
		modelCalls(t, w, 0)
	})
}

func TestFormApprovesOnce(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		host, forms := answering(w, era, once())
		handle := succeeds(t, host.Call("consult", dearCall), "CoAgent8: codex - "+dearModel).Handle()
		form := <-forms
		contains(t, form.Message, dearModel, "codex", "30 USD", filepath.Base(w.Repo))
		type field struct {
			Type    string
			Default bool
		}
		fields := decode[struct{ Properties map[string]field }](t, string(form.Schema)).Properties
		equal(t, "fields", fields, map[string]field{"approve": {Type: "boolean"}, "remember": {Type: "boolean"}})
		stillRefused(t, w, 1)

		succeeds(t, host.Call("consult", followUp(handle, "More.")))
		equal(t, "forms for the follow-up", len(forms), 1)
	})
}

func TestFormApprovesAlways(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "claude")
		configure(w, "{\n  // mine\n}\n")
		host, forms := answering(w, era, always())
		lacks(t, succeeds(t, host.Call("consult", `{"proposal":"q","model":"fable"}`)).Text, "Warning:")
		contains(t, w.Read(w.Data+"/config.json"), "// mine", `"allow"`, `"claude-fable-5-2"`)
		succeeds(t, host.Call("consult", `{"proposal":"q","model":"fable"}`))
		equal(t, "forms", len(forms), 1)
		exits(t, w.Run("consult", "--model", "claude-fable-5-2", "q"), 0)
	})
}

func TestAskListIsNeverRemembered(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		const rules = `{"governance":{"models":{"ask":["gpt-5.5"]}}}`
		configure(w, rules)
		host, forms := answering(w, era, always())
		succeeds(t, host.Call("consult", dearCall))
		lacks(t, string((<-forms).Schema), "remember")
		equal(t, "configuration", w.Read(w.Data+"/config.json"), rules)
		stillRefused(t, w, 1)
	})
}

func TestAlwaysThatCannotBeSavedStillRuns(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		must(t, os.MkdirAll(filepath.Join(w.Data, "state", "config.lock"), 0o700))
		host, _ := answering(w, era, always())
		contains(t, succeeds(t, host.Call("consult", dearCall)).Line("Warning: "), "could not be remembered")
		stillRefused(t, w, 1)
	})
}

func TestOnlyATickedFormApproves(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		for _, answer := range []world.FormAnswer{
			{Action: "decline"},
			{Action: "cancel"},
			{Action: "decline", Content: always().Content},
			{Action: "cancel", Content: always().Content},
			{Action: "accept"},
			accept(`{}`),
			accept(`{"approve":false,"remember":true}`),
			accept(`{"approve":"true"}`),
		} {
			host, forms := answering(w, era, answer)
			got := fails(t, host.Call("consult", dearCall), "POLICY_DENIED", "`coagent8 approve`")
			lacks(t, got.Text, "gpt-6-luna", "gpt-6.3-astra")
			equal(t, "forms", len(forms), 1)
		}
		fails(t, w.MCP(era).Call("consult", dearCall), "POLICY_DENIED", "cannot be asked", "`coagent8 approve`")
		stillRefused(t, w, 0)
		equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
	})
}

func TestLateFormIsNotUsed(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		exits(t, w.Run("consult", "So that no probe eats the time."), 0)
		overdue, opened := make(chan struct{}), make(chan string, 1)
		era.Elicit = func(world.Form) world.FormAnswer {
			opened <- noted(w)
			<-overdue
			return always()
		}
		call := w.MCP(era).Start("consult", args{"proposal": "q", "model": dearModel, "timeout_ms": 2000}.String())
		awaitRefusal(t, w, world.Receive(t, "the form opens", opened))
		close(overdue)
		fails(t, call.Wait(), "POLICY_DENIED", "`coagent8 approve`")
		stillRefused(t, w, 1)
	})
}

func TestFormOfAnAbandonedCallIsNotUsed(t *testing.T) {
	type abandonment struct {
		modern bool
		leave  func(*world.Client, *world.Call)
	}
	hangUp := func(host *world.Client, _ *world.Call) { host.CloseStdin() }
	// A modern host has no request to cancel while its form is open.
	forCases(t, map[string]abandonment{
		"cancelled":      {false, func(_ *world.Client, call *world.Call) { call.Cancel() }},
		"classic hangup": {false, hangUp},
		"modern hangup":  {true, hangUp},
	}, func(t *testing.T, c abandonment) {
		w := world.New(t, "codex")
		var shown, answered atomic.Bool
		gone := make(chan struct{})
		host := w.MCP(world.MCPOptions{Modern: c.modern, Elicit: func(world.Form) world.FormAnswer {
			shown.Store(true)
			<-gone
			answered.Store(true)
			return always()
		}})
		call := host.Start("consult", dearCall)
		world.Eventually(t, "the form is shown", shown.Load)
		atOpening := noted(w)
		c.leave(host, call)
		awaitRefusal(t, w, atOpening)
		close(gone)
		world.Eventually(t, "the form is answered", answered.Load)
		host.CloseStdin()
		equal(t, "exit code", host.Wait(), 0)
		stillRefused(t, w, 0)
	})
}

func TestChangeWhileTheFormIsOpenVoidsItsAnswer(t *testing.T) {
	type change struct {
		config string
		price  float64
		code   string
	}
	changes := map[string]change{
		"denied":           {`{"governance":{"models":{"deny":["gpt-5.5"]}}}`, 30, "POLICY_DENIED"},
		"another rule":     {`{"governance":{"priceMultiplier":9}}`, 30, "POLICY_DENIED"},
		"backend excluded": {`{"routing":{"allowedBackends":[]}}`, 30, "POLICY_DENIED"},
		"broken file":      {`{"governance":`, 30, "CONFIG_INVALID"},
		"dearer":           {`{}`, 35.5, "POLICY_DENIED"},
		"over the limit":   {`{}`, 400, "PRICE_LIMIT"},
	}
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		for name, c := range changes {
			t.Log(name)
			era.Elicit = func(world.Form) world.FormAnswer {
				configure(w, c.config)
				repriceDearModel(w, c.price)
				return always()
			}
			fails(t, w.MCP(era).Call("consult", args{"proposal": "q", "model": dearModel, "output_price_below": 40}.String()), c.code)
			equal(t, "configuration", w.Read(w.Data+"/config.json"), c.config)
			configure(w, `{}`)
			repriceDearModel(w, 30)
			stillRefused(t, w, 0)
		}
	})
}

func TestAsyncCallIsApprovedBeforeItStarts(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		call := args{"proposal": "q", "model": dearModel, "mode": "async"}.String()
		fails(t, w.MCP(era).Call("consult", call), "POLICY_DENIED")
		say(w, reply{Text: "Approved work."})
		host, _ := answering(w, era, once())
		exits(t, w.Run("session", "result", succeeds(t, host.Call("consult", call)).Handle()), 0, "Approved work.")
		modelCalls(t, w, 1)
	})
}

func TestRememberingOneFormVoidsNoOther(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	configure(w, `{"governance":{"models":{"neverAsk":["haiku"]}}}`)
	opened, answer := make(chan struct{}), make(chan struct{})
	slow := w.MCP(world.MCPOptions{Elicit: func(world.Form) world.FormAnswer {
		opened <- struct{}{}
		<-answer
		return always()
	}})
	waiting := slow.Start("consult", `{"proposal":"q","panel":["codex:gpt-5.5","claude:fable"]}`)
	<-opened
	quick, _ := answering(w, world.MCPOptions{}, always())
	succeeds(t, quick.Call("consult", dearCall))
	close(answer)
	lacks(t, succeeds(t, waiting.Wait()).Text, "failed")
	exits(t, w.Run("consult", "--model", "fable", "q"), 0)
}

func TestNothingVoidsARuleInSilence(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	for entry, want := range map[string]string{"gpt-5*": "not a pattern", "codex:gpt-6-luna": "without its backend"} {
		configure(w, `{"governance":{"models":{"deny":["`+entry+`"]}}}`)
		exits(t, w.Run("consult", "q"), 3, "CONFIG_INVALID", want)
	}
	configure(w, `{"governance":{"models":{"deny":["qwen:7b"]}}}`)
	exits(t, w.Run("consult", "--backend", "claude", "--model", "sonet", "q"), 3, "not listed, but sonnet is")
	w.Setenv("COAGENT8_CONFIG", filepath.Join(w.Home, "misspelt.json"))
	w.Setenv("COAGENT8_DIR", "data")
	exits(t, w.Run("consult", "q"), 0, "Warning: COAGENT8_CONFIG names", "Warning: COAGENT8_DIR is relative")
}
