package codex

import (
	"strings"
	"testing"

	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

func FuzzStream(f *testing.F) {
	for _, seed := range []string{
		said("commentary", "a"), said("partial_answer", "b"),
		`item/agentMessage/delta {"threadId":"T","itemId":"i","delta":"a"}`,
		`item/started {"item":{"id":"c","type":"commandExecution","command":"sh -c 'ls'"}}`,
		`item/completed {"item":{"id":"c","type":"commandExecution","status":"failed","aggregatedOutput":"bwrap: no"}}`,
		`item/started {"item":{"type":"fileChange","changes":[{"path":"a"}]}}`,
		`thread/tokenUsage/updated {"turnId":"U","tokenUsage":{"total":{"inputTokens":9},"last":{"inputTokens":4}}}`,
		`account/rateLimits/updated {"rateLimits":{"primary":{"usedPercent":10,"resetsAt":5}}}`,
		`model/rerouted {"toModel":"m"}`,
		`error {"willRetry":true,"error":{"codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":401}}}}`,
		`error {"willRetry":true,"error":{"codexErrorInfo":"usageLimitExceeded","message":"Try again at 3:04 PM."}}`,
	} {
		f.Add(seed + "\n" + said("final_answer", "done"))
	}
	f.Fuzz(func(t *testing.T, output string) {
		_ = checkCut(wire.Line{Data: []byte(output), Cut: true})
		p, err := replay(strings.Split(output, "\n")...)
		if err != nil && !contract.IsCoded(err) {
			t.Fatalf("an error without a code: %v", err)
		}
		if reply := p.reply(err); err == nil && strings.TrimSpace(reply.Answer) == "" {
			t.Fatal("success without an answer")
		}
	})
}
