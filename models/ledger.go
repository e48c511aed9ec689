package models

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
)

const (
	ledgerEnding = ".jsonl"
	// trialBytes needs a block of its own on the disk.
	trialBytes = 4 << 10
)

// Entry is the usage of one turn, or of some of its requests.
type Entry struct {
	// At picks the local day. The zero time means now.
	At      time.Time      `json:"at"`
	Backend string         `json:"backend"`
	Model   string         `json:"model"`
	Usage   contract.Usage `json:"usage"`
	// CostUSD is nil if the price was unknown.
	CostUSD *float64 `json:"cost_usd"`
}

// ledgerLine is an Entry as it is stored.
type ledgerLine struct {
	Entry
	// Continued says that an earlier line has counted the turn.
	Continued bool `json:"continued,omitempty"`
}

// Row sums one day's turns on one model. CostUSD leaves out the unpriced turns.
type Row struct {
	Day           string         `json:"day"`
	Backend       string         `json:"backend"`
	Model         string         `json:"model"`
	Turns         int            `json:"turns"`
	UnpricedTurns int            `json:"unpriced_turns"`
	Usage         contract.Usage `json:"usage"`
	CostUSD       float64        `json:"cost_usd"`
}

// Summary is the ledger summed and sorted by day, backend and model.
type Summary struct {
	Rows []Row `json:"rows"`
	// Skipped counts the entries that are damaged or of a newer format.
	Skipped int `json:"skipped"`
}

// Ledger records usage in one log for each local day. Any number of goroutines
// and processes may use it at once.
type Ledger struct {
	folder string
	now    func() time.Time

	mu    sync.Mutex
	today daySpending
}

// daySpending is the sum of one log up to an offset.
type daySpending struct {
	path   string
	file   fs.FileInfo
	offset int64
	usd    float64
	newer  int
}

// NewLedger returns the ledger kept in folder, which the first entry creates.
func NewLedger(folder string) *Ledger { return &Ledger{folder: folder, now: time.Now} }

func ledgerDay(at time.Time) string { return at.Local().Format(time.DateOnly) }

func (l *Ledger) path(day string) string { return filepath.Join(l.folder, day+ledgerEnding) }

// Add records a turn.
func (l *Ledger) Add(entry Entry) error { return l.add(ledgerLine{Entry: entry}) }

// AddMore records further usage of a turn that Add has counted.
func (l *Ledger) AddMore(entry Entry) error { return l.add(ledgerLine{Entry: entry, Continued: true}) }

func (l *Ledger) add(entry ledgerLine) error {
	if entry.CostUSD != nil && *entry.CostUSD < 0 {
		return fmt.Errorf("a turn cannot cost %v USD", *entry.CostUSD)
	}
	if entry.At.IsZero() {
		entry.At = l.now()
	}
	_, err := storage.AppendRecords(l.path(ledgerDay(entry.At)), entry)
	return err
}

// CheckWritable says why an entry could not be added now. It adds none.
func (l *Ledger) CheckWritable() error {
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(l.path(ledgerDay(l.now())), os.O_APPEND|os.O_RDWR, 0)
	if err == nil {
		_ = log.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A full disk still opens files, and may take a few bytes more in one.
	trial, err := os.CreateTemp(l.folder, ".trial-")
	if err != nil {
		return err
	}
	defer os.Remove(trial.Name())
	_, err = trial.Write(make([]byte, trialBytes))
	return cmp.Or(err, trial.Close())
}

// SpentToday returns the cost in USD of today's priced turns, by all processes. It
// reads only what was added since the last call. Damaged entries are passed over,
// but those of a newer format are an error: a limit must not overlook them.
func (l *Ledger) SpentToday() (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := l.path(ledgerDay(l.now()))
	file, err := os.Stat(path)
	if err != nil {
		l.today = daySpending{}
		if errors.Is(err, fs.ErrNotExist) {
			return 0, nil
		}
		return 0, err
	}
	if l.today.path != path || !os.SameFile(l.today.file, file) || file.Size() < l.today.offset {
		l.today = daySpending{path: path, file: file}
	}
	if file.Size() > l.today.offset {
		if err = l.today.readOn(); errors.Is(err, storage.ErrBadOffset) { // The log was edited.
			l.today = daySpending{path: path, file: file}
			err = l.today.readOn()
		}
	}
	if err == nil && l.today.newer > 0 {
		err = &fs.PathError{Op: "read", Path: path, Err: storage.ErrNewerFormat}
	}
	return l.today.usd, err
}

func (d *daySpending) readOn() error {
	scanned, err := storage.ScanRecords(d.path, d.offset, func(entry Entry) bool {
		if entry.CostUSD != nil {
			d.usd += *entry.CostUSD
		}
		return true
	})
	d.offset, d.newer = scanned.End, d.newer+scanned.Newer
	return err
}

// Sum covers the last days, of which today is one. Less than one means all.
func (l *Ledger) Sum(days int) (Summary, error) {
	logs, err := os.ReadDir(l.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Summary{}, err
	}
	// Both days are taken as UTC, where all days are equally long.
	today, _ := time.Parse(time.DateOnly, ledgerDay(l.now()))
	summary := Summary{Rows: []Row{}}
	for _, log := range logs {
		day, isLog := strings.CutSuffix(log.Name(), ledgerEnding)
		date, err := time.Parse(time.DateOnly, day)
		if !isLog || err != nil || days > 0 && int(today.Sub(date)/(24*time.Hour)) >= days {
			continue
		}
		if err := summary.addDay(day, l.path(day)); err != nil {
			return Summary{}, err
		}
	}
	slices.SortFunc(summary.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.Model, b.Model))
	})
	return summary, nil
}

func (s *Summary) addDay(day, path string) error {
	rows := map[[2]string]Row{}
	scanned, err := storage.ScanRecords(path, 0, func(entry ledgerLine) bool {
		key := [2]string{entry.Backend, entry.Model}
		row := rows[key]
		row.Usage = row.Usage.Plus(entry.Usage)
		if entry.CostUSD != nil {
			row.CostUSD += *entry.CostUSD
		}
		if !entry.Continued {
			if row.Turns++; entry.CostUSD == nil {
				row.UnpricedTurns++
			}
		}
		rows[key] = row
		return true
	})
	for key, row := range rows {
		row.Day, row.Backend, row.Model = day, key[0], key[1]
		s.Rows = append(s.Rows, row)
	}
	s.Skipped += scanned.Damaged + scanned.Newer
	return err
}
