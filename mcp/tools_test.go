package mcp

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var update = flag.Bool("update", false, "rewrite the snapshot of the tool definitions")

func definitions() []*sdk.Tool {
	var all []*sdk.Tool
	for _, t := range tools() {
		all = append(all, t.definition())
	}
	return all
}

func TestToolDefinitionsMatchTheirSnapshot(t *testing.T) {
	const file = "testdata/tools.json"
	var got bytes.Buffer
	if err := json.Indent(&got, append(encode(definitions()), '\n'), "", "  "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(file, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
		t.Fatalf("%v\n%s\nPrograms rely on these. If the change only adds, run go test ./mcp -update.", err, diff)
	}
}

func TestToolDefinitionsAndInstructionsStaySmall(t *testing.T) {
	all := definitions()
	for _, definition := range all {
		definition.Annotations = nil
	}
	size := len(encode(all))
	t.Logf("%d tools, %d bytes", len(all), size)
	if size > 5800 {
		t.Errorf("names, descriptions and schemas take %d bytes", size)
	}
	if first, _, _ := strings.Cut(instructions, "\n"); len(first) > 250 || len(instructions) > 512 {
		t.Errorf("the instructions have %d characters, and their first line %d", len(instructions), len(first))
	}
}
