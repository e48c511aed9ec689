package annotate

import (
	"fmt"
	"strings"

	"coagent8/execution/result"
)

// github gives one workflow command for each item, and no other line: the runner
// would search any other for commands.
func github(outcome *result.Result, _ string) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, item := range items(outcome) {
		command, place := string(item.level), ""
		if item.level == levelNote {
			command = "notice"
		}
		if item.placed() {
			if place = "file=" + property.Replace(item.finding.File) + ","; item.finding.Line > 0 {
				place += fmt.Sprintf("line=%d,", item.finding.Line)
			}
		}
		// The log shows only the message, so that has the title too.
		fmt.Fprintf(&out, "::%s %stitle=%s::%s\n", command, place, property.Replace("coagent8 "+item.title), data.Replace(item.message()))
	}
	return out.String()
}
