package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

type processStat struct {
	pid, parent, session int
	started              uint64 // in clock ticks since boot
}

// ownChildren scans all of /proc, because not every kernel has the "children" files.
func ownChildren() []processStat {
	entries, _ := os.ReadDir("/proc") // on failure, as many as could be read
	self := os.Getpid()
	var children []processStat
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if stat, ok := readStat(pid); ok && stat.parent == self {
				children = append(children, stat)
			}
		}
	}
	return children
}

func readStat(pid int) (processStat, bool) {
	line, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return processStat{}, false
	}
	// Positions after the program's name, which may itself hold spaces and parentheses.
	const parentField, sessionField, startedField = 1, 3, 19
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= startedField {
		return processStat{}, false
	}
	parent, parentErr := strconv.Atoi(fields[parentField])
	session, sessionErr := strconv.Atoi(fields[sessionField])
	started, startedErr := strconv.ParseUint(fields[startedField], 10, 64)
	return processStat{pid: pid, parent: parent, session: session, started: started},
		parentErr == nil && sessionErr == nil && startedErr == nil
}
