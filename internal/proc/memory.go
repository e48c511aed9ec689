package proc

import "time"

const (
	mebibyte = 1 << 20
	// memoryInterval bounds how far a tree can grow past its cap.
	memoryInterval = 50 * time.Millisecond
)

// strangers are pids known to be outside a tree, which a system may pass over at the next look.
type strangers map[int]bool

// waitWithin is wait for a tree that is killed if it takes more than capMiB.
func (t *tree) waitWithin(capMiB int) Exit {
	if capMiB <= 0 {
		return t.wait()
	}
	ended := make(chan Exit, 1)
	go func() { ended <- t.wait() }()
	ticker := time.NewTicker(memoryInterval)
	defer ticker.Stop()
	known := strangers{}
	for {
		select {
		case exit := <-ended:
			return exit
		case <-ticker.C:
			if peak := t.overrun(int64(capMiB)*mebibyte, known); peak > 0 {
				t.kill()
				<-ended
				return overran(peak)
			}
		}
	}
}

func overran(peak int64) Exit {
	return Exit{Code: -1, Signal: "killed", PeakMiB: int((peak + mebibyte - 1) / mebibyte)}
}
