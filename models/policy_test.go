package models

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage/config"
)

const policyPrices = `{
"anthropic": {"models": {
  "claude-usual":  {"cost": {"input": 1, "output": 5}},
  "claude-small":  {"cost": {"input": 1, "output": 0.1}},
  "claude-triple": {"cost": {"input": 1, "output": 0.3}},
  "claude-nearly": {"cost": {"input": 1, "output": 9.99}},
  "claude-double": {"cost": {"input": 1, "output": 10}},
  "claude-dear":   {"cost": {"input": 1, "output": 20}}}},
"google": {"models": {"gemini-pro": {"cost": {"input": 1, "output": 2}}}},
"groq": {"models": {"openai/gpt-oss-120b": {"cost": {"input": 0.1, "output": 0.6}}}}}`

// samplePolicy takes the governance section of a configuration.
func samplePolicy(t *testing.T, governance, defaultModel string) Policy {
	t.Helper()
	dir := t.TempDir()
	prices, settings := filepath.Join(dir, "prices.json"), filepath.Join(dir, "config.json")
	for file, content := range map[string]string{prices: policyPrices, settings: `{"governance":{` + governance + `}}`} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := config.Load(settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	table := NewPrices(PricesOptions{Folder: dir, Env: security.Env{"COAGENT8_PRICES_URL=" + prices}}).Table()
	return Policy{Governance: loaded.Governance, Catalog: sampleCatalog(), Prices: table, Default: defaultModel}
}

func TestJudgeAppliesTheRulesInOrder(t *testing.T) {
	const usual = "claude-usual"
	for _, c := range []struct {
		governance, defaultModel, id string
		access                       Access
		reason                       string
	}{
		{`"models":{"deny":["usual"],"ask":["usual"],"allow":["usual"]}`, usual, usual, Deny, "models.deny"},
		{`"models":{"ask":["usual"],"allow":["usual"]}`, usual, usual, Ask, "models.ask"},
		{`"models":{"allow":["usual"]},"askForDefault":true`, usual, usual, Allow, ""},
		{`"models":{"allow":["DEAR"]}`, usual, "claude-dear", Allow, ""},
		{`"askForDefault":true`, usual, usual, Ask, "askForDefault"},
		{`"askForDefault":true`, usual, "claude-small", Allow, ""},
		{`"askForDefault":true`, "", "", Ask, "askForDefault"},
		{``, "", "", Allow, ""},
		{``, "claude-dear", "claude-dear", Allow, ""},
		{``, "claude-unpriced", "claude-unpriced", Allow, ""},
		{``, usual, "claude-unpriced", Ask, "unknown"},
		{``, usual, "gpt-oss-120b", Ask, "approximate"},
		{``, "", "claude-dear", Ask, "askAbovePrice"},
		{`"askAbovePrice":20.01`, "", "claude-dear", Allow, ""},
		{``, usual, "claude-double", Ask, "2 times"},
		{``, usual, "claude-nearly", Allow, ""},
		{``, "claude-unpriced", "claude-double", Allow, ""},
		{`"priceMultiplier":3`, "claude-small", "claude-triple", Ask, "3 times"},

		// What restricts covers every option and effort; what permits does not.
		{`"models":{"deny":["usual"]}`, usual, "claude-usual[1m]", Deny, "models.deny"},
		{`"models":{"deny":["usual"]}`, usual, "usual[1m]", Deny, "models.deny"},
		{`"models":{"deny":["claude-usual[1m]"]}`, usual, usual, Allow, ""},
		{`"models":{"allow":["dear"]}`, usual, "claude-dear[1m]", Ask, ""},
		{`"models":{"deny":["gemini-pro"]}`, usual, "gemini-pro-low", Deny, "models.deny"},
		{`"models":{"deny":["gemini-pro-high"]}`, usual, "gemini-pro-low", Allow, ""},
		{`"models":{"deny":["claude"]}`, usual, usual, Allow, ""},
	} {
		got := samplePolicy(t, c.governance, c.defaultModel).Judge(c.id)
		rememberable := c.access == Ask && c.reason != "models.ask" && c.id != ""
		if got.Access != c.access || !strings.Contains(got.Reason, c.reason) || got.Rememberable != rememberable {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestBelowChooses(t *testing.T) {
	for _, c := range []struct {
		governance  string
		limit       float64
		named, want string
	}{
		{``, 100, "", "claude-usual"},
		{``, 5.01, "", "claude-usual"},
		{``, 5, "", "gemini-pro-low"},
		{``, 2, "", "claude-small"},
		{``, 100, "claude-small", "claude-small"},
		{``, 10, "claude-nearly", "claude-nearly"},
		{`"models":{"deny":["usual","dear"]}`, 100, "", "claude-double"},
	} {
		if got, err := samplePolicy(t, c.governance, "claude-usual").Below(c.limit, c.named, ""); got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestBelowRefuses(t *testing.T) {
	policy := samplePolicy(t, `"models":{"deny":["gemini-pro"]}`, "claude-usual")
	for _, c := range []struct {
		limit         float64
		named, advice string
	}{
		{10, "claude-double", "These do: claude-usual (5), claude-small (0.1)."},
		{1e9, "claude-unpriced", "These do: claude-dear (20), "},
		{1e9, "gpt-oss-120b", "These do: claude-dear (20), "},
		{0.1, "", "Raise the limit"},
	} {
		got, err := policy.Below(c.limit, c.named, "")
		if got != "" || !contract.HasCode(err, contract.PriceLimit) || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestRestrictionsCoverOtherSpellings(t *testing.T) {
	t.Parallel()
	catalog := Catalog{{ID: "maker-small-20260101", Aliases: []string{"small"}}, {ID: "maker-big"}}
	for _, c := range []struct {
		denied, id string
		want       Access
	}{
		{"maker-big", "maker-big-20260101", Deny},
		{"maker-big", "maker-big-thinking", Deny},
		{"small", "maker-small", Deny},
		{"small", "maker-small[1m]", Deny},
		{"maker-big", "maker-big-pro", Ask},
		{"maker-big", "", Ask},
		{"elsewhere", "", Allow},
	} {
		policy := Policy{Catalog: catalog}
		policy.Governance.Models.Deny = []string{c.denied}
		if got := policy.Judge(c.id).Access; got != c.want {
			t.Errorf("with %s denied, %q gets %s, want %s", c.denied, c.id, got, c.want)
		}
	}
}
