package models

import (
	"testing"

	"coagent8/storage/config"
)

func TestAProvidersSpellingHasTheMakersPriceAndRules(t *testing.T) {
	t.Parallel()
	table := Table{list: snapshot()}
	for id, want := range map[string]struct {
		name  string
		match Match
	}{
		"us.anthropic.claude-sonnet-4-6":                   {"claude-sonnet-4-6", Exact},
		"global.anthropic.claude-opus-4-6-v1[1m]":          {"claude-opus-4-6", Exact},
		"anthropic.claude-haiku-4-5-20251001-v1:0":         {"claude-haiku-4-5", Exact},
		"arn:aws:bedrock:x:1:p/eu.anthropic.claude-opus-5": {"claude-opus-5", Exact},
		"openai.gpt-oss-120b-1:0":                          {"gpt-oss-120b", Approximate},
		"claude-haiku-4-5@20251001":                        {"claude-haiku-4-5", Exact},
		"claude-sonnet-4-6@default":                        {"claude-sonnet-4-6", Exact},
		"openai/gpt-5.5":                                   {"gpt-5.5", Exact},
		"amazon-bedrock/us.anthropic.claude-sonnet-4-6":    {"claude-sonnet-4-6", Exact},
		"openrouter/anthropic/claude-sonnet-4.6":           {"claude-sonnet-4-6", Approximate},
		"gpt-5.5(openai)":                                  {"gpt-5.5", Approximate},
	} {
		if got := table.Lookup(id); got.Match != want.match || got.Output != table.Lookup(want.name).Output {
			t.Errorf("%s costs %+v, want the %s price of %s", id, got, want.match, want.name)
		}
		policy := Policy{Governance: config.Governance{Models: config.Models{Deny: []string{want.name}}}, Default: id}
		if policy.Judge(id).Access != Deny || !policy.Catalog.Same(id, want.name) {
			t.Errorf("%s is not taken for %s", id, want.name)
		}
	}
	for _, id := range []string{"openai/", "us.anthropic.", "openai/gpt-5.5-ultra", "arn:aws:bedrock:x:1:application-inference-profile/abc", "@20251001"} {
		if table.Lookup(id).Known() || (Catalog{}).Same(id, "gpt-5.5") {
			t.Errorf("%s is taken for a listed model", id)
		}
	}
}
