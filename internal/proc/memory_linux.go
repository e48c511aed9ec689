package proc

import (
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// overrun returns the bytes that the tree takes if they exceed limit, else zero.
func (t *tree) overrun(limit int64, known strangers) int64 {
	// Resident pages are cheap to count, but those that are shared count in each process. The dear measure is
	// taken twice, since between vfork and exec a child shows all of its parent's memory.
	var total int64
	for _, measure := range []func(processStat) int64{resident, proportional, proportional} {
		total = 0
		for _, member := range descendantsOf(t.supervisor, known) {
			total += measure(member)
		}
		if total <= limit {
			return 0
		}
	}
	return total
}

// descendantsOf adds to known. Reading every process at each look would keep a desktop's core busy.
func descendantsOf(root int, known strangers) []processStat {
	// A member may have taken a dead stranger's pid, so a random twentieth is read again.
	maps.DeleteFunc(known, func(int, bool) bool { return rand.N(20) == 0 })
	children := map[int][]processStat{}
	for _, stat := range processesBut(known) {
		// Not just any that is no member: one whose parent ends during the scan seems to have none.
		if stat.pid != root && (stat.parent == 0 || known[stat.parent]) {
			known[stat.pid] = true
		}
		children[stat.parent] = append(children[stat.parent], stat)
	}
	members := children[root]
	delete(children, root)
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].pid]...)
		delete(children, members[i].pid) // A pid that was reused during the scan could make a cycle.
	}
	return members
}

func resident(stat processStat) int64 { return stat.pages * int64(os.Getpagesize()) }

// proportional divides each shared page among its users. A process may forbid that look.
func proportional(stat processStat) int64 {
	rollup, _ := os.ReadFile("/proc/" + strconv.Itoa(stat.pid) + "/smaps_rollup")
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	number, _, _ := strings.Cut(rest, "kB")
	if kib, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64); err == nil {
		return kib << 10
	}
	now, _ := readStat(stat.pid) // It has no pages if it has ended.
	return resident(now)
}
