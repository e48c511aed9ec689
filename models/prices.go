package models

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"coagent8/models/internal/pricelist"
	"coagent8/security"
	"coagent8/storage"
)

// fileClockTick is how long after a write another may get the same timestamp.
const fileClockTick = 20 * time.Millisecond

// PricesOptions configures Prices.
type PricesOptions struct {
	// Folder holds the fetched lists, which processes share.
	Folder string
	// Env supplies COAGENT8_PRICES_URL: another URL, or a local file.
	Env security.Env
}

// Prices gives the current price table. It is safe for concurrent use.
type Prices struct {
	source priceSource
	// stem is the path, less an ending, of the files kept for a URL.
	stem         string
	now          func() time.Time
	fetchTimeout time.Duration

	mu     sync.Mutex
	loaded *loadedPrices
}

// storedPrices is the record of a fetched list.
type storedPrices struct {
	Fetched time.Time      `json:"fetched"`
	List    pricelist.List `json:"list"`
}

// loadedPrices is a table and the state of the file that it was made from.
type loadedPrices struct {
	table   Table
	fetched time.Time
	file    fs.FileInfo // nil if there was none
}

// NewPrices touches neither the disk nor the network.
func NewPrices(options PricesOptions) *Prices {
	source := priceSourceOf(options.Env)
	return &Prices{source: source, stem: filepath.Join(options.Folder, source.stem()), now: time.Now, fetchTimeout: fetchTimeout}
}

// Table returns the prices in force, without using the network. A refresh by
// another process, or an edit to a local list, counts at once.
func (p *Prices) Table() Table { return p.current().table }

func (p *Prices) current() *loadedPrices {
	path, load := p.stem+".json", p.loadStored
	if p.source.file != "" {
		path, load = p.source.file, p.loadLocal
	} else if p.source.url == "" {
		return &loadedPrices{table: Table{warning: "Prices are unknown: COAGENT8_PRICES_URL is neither an http(s) URL nor a local file. Correct it or unset it."}}
	}
	file, _ := os.Stat(path) // Loading reports what is wrong.
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.loaded != nil && unchangedFile(p.loaded.file, file) {
		return p.loaded
	}
	settled := file == nil || time.Since(file.ModTime()).Abs() > fileClockTick
	loaded, err := load(path, file)
	loaded.file, p.loaded = file, nil
	// A failure to read a file that is there may pass without the file changing.
	var unread *fs.PathError
	if settled && (file == nil || !errors.As(err, &unread)) {
		p.loaded = &loaded
	}
	return &loaded
}

func unchangedFile(before, now fs.FileInfo) bool {
	if before == nil || now == nil {
		return before == nil && now == nil
	}
	return before.Size() == now.Size() && before.ModTime().Equal(now.ModTime()) && before.Mode() == now.Mode() && os.SameFile(before, now)
}

// loadLocal never falls back on the built-in prices: the user chose others. The
// result is usable beside an error.
func (p *Prices) loadLocal(path string, file fs.FileInfo) (loadedPrices, error) {
	table, written := Table{origin: p.source.name}, p.now()
	if file != nil {
		written = file.ModTime()
	}
	data, err := storage.Read(path, pricelist.MaxBytes)
	if err == nil {
		table.list, err = pricelist.Decode(bytes.NewReader(data), written)
	}
	if err != nil {
		table.warning = security.Clean(fmt.Sprintf(
			"Prices are unknown: %s cannot be used (%v). Mend the file, or unset COAGENT8_PRICES_URL.", path, err))
	}
	return loadedPrices{table: table}, err
}

// loadStored falls back on the built-in prices until a list has been fetched. The
// result is usable beside an error.
func (p *Prices) loadStored(path string, _ fs.FileInfo) (loadedPrices, error) {
	usual := p.source.url == pricelist.ModelsDevURL
	var stored storedPrices
	if err := storage.ReadRecord(path, &stored); err != nil || len(stored.List.Makers)+len(stored.List.Hosts) == 0 {
		table := Table{list: snapshot(), origin: modelsDev}
		if !usual {
			table.warning = fmt.Sprintf("No prices have been fetched from %s yet, so the built-in ones apply. Run `coagent8 models` to fetch them.", p.source.name)
		}
		return loadedPrices{table: table}, err
	}
	// An upgrade can bring newer prices than were last fetched.
	if usual && stored.List.Date < snapshot().Date && !snapshot().OlderThan(stored.List) {
		stored.List = snapshot()
	}
	return loadedPrices{table: Table{list: stored.List, origin: p.source.name}, fetched: stored.Fetched}, nil
}
