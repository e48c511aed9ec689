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
	known := strangers{}
	// Each look settles at least one more generation.
	for range strangersLast {
		members := descendantsOf(process.tree.supervisor, known)
		if len(members) != 1 || members[0].pid != process.tree.child {
			t.Fatalf("the members are %+v, want only %d", members, process.tree.child)
		}
	}
	if slices.ContainsFunc(processesBut(known), func(stat processStat) bool { return stat.pid == os.Getpid() }) {
		t.Error("this process is outside the tree, and is still read")
	}
}
