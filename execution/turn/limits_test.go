package turn

import (
	"strconv"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/storage/config"
)

func TestLimiter(t *testing.T) {
	type call = backends.ToolCall
	runs := func(command string) func(string) call {
		return func(string) call { return call{Activity: "running " + command, Input: command, Command: command} }
	}
	usual, task := config.Limits{Repeats: 12}, call{ID: "long", Command: "make"}
	for name, test := range map[string]struct {
		limits config.Limits
		before []call
		next   func(number string) call
		// stopsAt is zero if 30 calls pass.
		stopsAt int
		says    string
	}{
		"a repeat":             {usual, nil, runs("make"), 12, "12 times running (running make)"},
		"turned off":           {config.Limits{}, nil, runs("make"), 0, ""},
		"other results":        {usual, nil, func(n string) call { return call{Input: "make", Result: n} }, 0, ""},
		"other inputs":         {usual, nil, func(n string) call { return call{Input: n} }, 0, ""},
		"unknown inputs":       {usual, nil, func(string) call { return call{} }, 0, ""},
		"a sleep first":        {usual, nil, runs("/bin/sh -c 'sleep 5; tail log'"), 0, ""},
		"a sleep last":         {usual, nil, runs("tail log && sleep 5"), 0, ""},
		"a search for sleep":   {usual, nil, runs("grep sleep 1.txt"), 12, "limits.repeats"},
		"a command still runs": {usual, []call{task}, runs("tail log"), 0, ""},
		"it has ended":         {usual, []call{task, {ID: "long", Ended: true}}, runs("tail log"), 12, "limits.repeats"},
		"too many calls":       {config.Limits{ToolCalls: 5}, nil, runs("make"), 6, "the cap is 5. Ask for less, or raise limits.toolCalls"},
		"just enough calls":    {config.Limits{ToolCalls: 30}, nil, runs("make"), 0, ""},
	} {
		stopped, number := 0, 0
		limited := &limiter{limits: test.limits, stop: func(error) { stopped = number }}
		for _, earlier := range test.before {
			limited.see(earlier)
		}
		for number = 1; number <= 30; number++ {
			next := test.next(strconv.Itoa(number))
			next.ID = strconv.Itoa(number)
			limited.see(next)
			limited.see(call{ID: next.ID, Result: next.Result, Ended: true})
		}
		if stopped != test.stopsAt || stopped > 0 && (!contract.HasCode(limited.breach, contract.ResourceLimit) || !strings.Contains(limited.breach.Error(), test.says)) {
			t.Errorf("%s: stopped at call %d, want %d: %v", name, stopped, test.stopsAt, limited.breach)
		}
	}
}
