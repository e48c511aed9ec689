package mcp

import (
	"bytes"
	"encoding/json"
	"testing"

	"coagent8/internal/contract"
)

func FuzzLines(f *testing.F) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for _, seed := range []string{ping + "\r\n" + ping, "\ufeff[" + ping + `,7,{"jsonrpc":"2.0","method":"n"}]`, `{"a":[,"id":"x"}`, `{"id":2,"b`, "[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		link, out := answerAll(t, input)
		if link.unanswered() > 0 {
			t.Fatal("a request was neither passed on nor refused")
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) {
				t.Fatalf("wrote %q", line)
			}
		}
	})
}

func FuzzArguments(f *testing.F) {
	all := tools()
	for i := range all {
		f.Add(uint8(i), `{"proposal":"q","mode":" Async","timeout_ms":"1e3","context_files":"[\"a\"]","panel":null}`)
		f.Add(uint8(i), `{"action":"LIST","limit":"5","delete_history":"True","cursor":""}`)
		f.Add(uint8(i), `{"checks":"a","max_cost_usd":"0.5"}`)
	}
	f.Fuzz(func(t *testing.T, index uint8, raw string) {
		tool := all[int(index)%len(all)]
		once, err := tool.normalize([]byte(raw))
		if err != nil {
			if !contract.HasCode(err, contract.InputLimit) {
				t.Fatal(err)
			}
			return
		}
		if twice, err := tool.normalize(once); err != nil || !bytes.Equal(canonical(once), canonical(twice)) {
			t.Fatalf("%s became %s, %v", once, twice, err)
		}
	})
}
