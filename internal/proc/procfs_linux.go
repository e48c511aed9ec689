package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
)

type processStat struct {
	pid, parent, session int
	started              uint64 // in clock ticks since boot
	pages                int64  // that are resident
}

// ownChildren scans all of /proc, because not every kernel has the "children" files.
func ownChildren() []processStat {
	self := os.Getpid()
	return slices.DeleteFunc(processesBut(nil), func(stat processStat) bool { return stat.parent != self })
}

func processesBut(known strangers) []processStat {
	entries, _ := os.ReadDir("/proc") // on failure, as many as could be read
	var all []processStat
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && !known[pid] {
			if stat, ok := readStat(pid); ok {
				all = append(all, stat)
			}
		}
	}
	return all
}

func readStat(pid int) (processStat, bool) {
	line, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return processStat{}, false
	}
	// Positions after the program's name, which may itself hold spaces and parentheses.
	const parentField, sessionField, startedField, pagesField = 1, 3, 19, 21
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	if len(fields) <= pagesField {
		return processStat{}, false
	}
	parent, parentErr := strconv.Atoi(fields[parentField])
	session, sessionErr := strconv.Atoi(fields[sessionField])
	started, startedErr := strconv.ParseUint(fields[startedField], 10, 64)
	pages, _ := strconv.ParseInt(fields[pagesField], 10, 64)
	return processStat{pid: pid, parent: parent, session: session, started: started, pages: pages},
		parentErr == nil && sessionErr == nil && startedErr == nil
}
