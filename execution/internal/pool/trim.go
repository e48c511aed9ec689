package pool

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"coagent8/storage"
)

const (
	sizeSuffix = ".size"
	// retention also clears away the homes of workspaces that are gone.
	retention = 14 * 24 * time.Hour
	// recently is how long a size stands while the pool is far from its limit.
	recently = 5 * time.Minute
)

// size is kept apart from the note, since measuring takes no lock: that would send
// the next call to another slot.
type size struct {
	Bytes    int64     `json:"bytes"`
	Measured time.Time `json:"measured"`
}

type weighed struct {
	home string
	used time.Time
	size
}

// weigh lists the homes, the last used first. It measures those that have been used
// since they were measured, unless that was within patience.
func (p Pool) weigh(ctx context.Context, patience time.Duration) (homes []weighed, total int64) {
	for _, shelf := range homesOn(p.Dir) {
		for _, home := range homesOn(shelf) {
			one := weighed{home: home, used: readNote(home).Used}
			_ = storage.ReadRecord(home+sizeSuffix, &one.size) // Else it is measured.
			if !one.used.Before(one.Measured) && time.Since(one.Measured) > patience {
				measured := size{Measured: time.Now(), Bytes: measure(ctx, home)}
				if ctx.Err() != nil {
					// A home too large to measure in time must not count as empty.
					measured = size{Measured: one.Measured, Bytes: max(one.Bytes, measured.Bytes)}
				}
				one.size = measured
				_ = storage.WriteRecord(home+sizeSuffix, measured, storage.WriteOptions{})
			}
			homes, total = append(homes, one), total+one.Bytes
		}
	}
	slices.SortFunc(homes, func(a, b weighed) int { return b.used.Compare(a.used) })
	return homes, total
}

func measure(ctx context.Context, home string) (bytes int64) {
	_ = filepath.WalkDir(home, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return ctx.Err() // The caller looks.
	})
	return bytes
}

// Size counts the homes and their bytes.
func (p Pool) Size(ctx context.Context) (count int, bytes int64) {
	homes, total := p.weigh(ctx, 0)
	return len(homes), total
}

// Trim removes the homes that are old, or used least lately while all together are
// over the limit. One that is in use stays.
func (p Pool) Trim(ctx context.Context, limit int64) {
	homes, total := p.weigh(ctx, recently)
	if total > limit/2 {
		homes, total = p.weigh(ctx, 0)
	}
	for _, one := range slices.Backward(homes) {
		if total <= limit && limit > 0 && time.Since(one.used) < retention {
			continue
		}
		slot, err := take(one.home)
		if err != nil {
			continue
		}
		if storage.RemoveTree(one.home) == nil {
			total -= one.Bytes
			_ = os.Remove(one.home + sizeSuffix)
			_ = os.Remove(one.home + noteSuffix)
		}
		_ = slot.lock.Release()
	}
}
