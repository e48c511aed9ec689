package acp

import (
	"cmp"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/internal/contract"
)

// routedModel is no model: the agent picks one for each prompt.
const routedModel = "auto"

type promptResponse struct {
	StopReason sdk.StopReason `json:"stopReason"`
	Usage      *sdk.Usage     `json:"usage"`
	// Meta is Gemini CLI's.
	Meta struct {
		Quota struct {
			Models []struct {
				Model string `json:"model"`
			} `json:"model_usage"`
		} `json:"quota"`
	} `json:"_meta"`
}

func (r promptResponse) addTo(reply *backends.Reply) {
	if models := r.Meta.Quota.Models; len(models) > 0 {
		reply.Model = cmp.Or(models[len(models)-1].Model, reply.Model)
	}
	// Zeros mean that the agent was told no usage, not that the turn was free.
	if r.Usage != nil && r.Usage.InputTokens+r.Usage.OutputTokens > 0 {
		reply.Usage = new(usageOf(*r.Usage).Plus(*cmp.Or(reply.Usage, &contract.Usage{})))
	}
}

// usageOf lets the total tell whether the input includes the cache, on which
// agents differ. Thoughts are counted beside the output.
func usageOf(u sdk.Usage) contract.Usage {
	count := func(n *int64) int64 { return max(*cmp.Or(n, new(int64)), 0) }
	thoughts := count(u.ThoughtTokens)
	usage := contract.Usage{
		Input: count(&u.InputTokens), Output: count(&u.OutputTokens) + thoughts,
		Cached: count(u.CachedReadTokens), CacheWrite: count(u.CachedWriteTokens),
	}
	cache, rest := usage.Cached+usage.CacheWrite, u.TotalTokens-u.InputTokens-u.OutputTokens
	if cache > usage.Input || rest != thoughts && (rest == cache || rest == cache+thoughts) {
		usage.Input += cache
	}
	return usage
}
