package script

import "coagent8/execution/internal/script/box"

func usualLimits() box.Limits {
	return box.Limits{SourceBytes: 64 << 10, MemoryBytes: 96 << 20, TimeMS: 30_000, Calls: 64, AtOnce: 4, ResultBytes: 128 << 10}
}
