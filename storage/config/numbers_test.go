package config

import "testing"

func TestAWholeNumberMayHaveAPoint(t *testing.T) {
	config, err := parseConfig("config.json", []byte(`{"limits": {"memoryMiB": 2048.0, "toolCalls": 1e2}, "checkouts": {"maxGiB": 1.5}}`), nil)
	if err != nil || config.Limits.MemoryMiB != 2048 || config.Limits.ToolCalls != 100 || config.Checkouts.MaxGiB != 1.5 {
		t.Fatalf("got %+v, %v", config, err)
	}
}
