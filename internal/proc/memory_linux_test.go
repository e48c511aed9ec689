package proc

import (
	"os"
	"slices"
	"testing"
)

func TestALookPassesOverStrangersButMissesNoMember(t *testing.T) {
	process, err := Start(Spec{Path: "/bin/sh", Args: []string{"-c", "read line"}})
	if err != nil {
		t.Fatal(err)
	}
	defer process.Close()
	// The child has the pid of a stranger that has ended.
	known, found, passedOver := strangers{process.tree.child: true}, false, false
	for looks := 0; looks < 100 || !found || !passedOver; looks++ {
		members := descendantsOf(process.tree.supervisor, known)
		if found = found || len(members) > 0; found && (len(members) != 1 || members[0].pid != process.tree.child) || looks > 2000 {
			t.Fatalf("look %d finds %+v, want only %d; passed over: %v", looks, members, process.tree.child, passedOver)
		}
		passedOver = passedOver || !slices.ContainsFunc(processesBut(known), func(stat processStat) bool { return stat.pid == os.Getpid() })
	}
}
