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

// count adds a prompt's usage and model to reply.
func (c *client) count(r promptResponse, reply *backends.Reply) {
	if models := r.Meta.Quota.Models; len(models) > 0 {
		reply.Model = cmp.Or(models[len(models)-1].Model, reply.Model)
	}
	if r.Usage == nil || c.progress.itemized {
		return
	}
	if c.profile.runningUsage {
		reply.Usage = nil
	}
	spend(c.progress.turn, reply, usageOf(*r.Usage))
}

func spend(turn backends.Turn, reply *backends.Reply, usage contract.Usage) {
	if reply.Model == routedModel {
		reply.Model = ""
	}
	// Zeros mean that the agent was told no usage, not that the turn was free.
	if usage.Input+usage.Output > 0 {
		reply.Usage = new(usage.Plus(*cmp.Or(reply.Usage, &contract.Usage{})))
		turn.Report(reply.Model, reply.Usage)
	}
}

// itemOf is for Qwen Code's usage of one request, whose output includes the
// thoughts unless the total says otherwise.
func itemOf(u sdk.Usage) contract.Usage {
	if u.TotalTokens == u.InputTokens+u.OutputTokens {
		u.ThoughtTokens = nil
	}
	return usageOf(u)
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
