// Package stamp tells whether a file has been touched, without reading it.
package stamp

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"coagent8/storage"
)

// Stamp differs after any write to a file. A program can put back the size and
// the modification time, but not the change time. Times are Unix nanoseconds.
type Stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    fs.FileMode
}

// Exists is false for the zero Stamp.
func (s Stamp) Exists() bool { return s != Stamp{} }

// ModTime is Modified as a time.
func (s Stamp) ModTime() time.Time { return time.Unix(0, s.Modified) }

// Of follows no link. With an error, the Stamp is zero.
func Of(path string) (Stamp, error) { return Place{Path: path}.Stamp() }

// Place is a path, and perhaps the open folder that holds it. That spares the system
// a walk down the whole path at each call.
type Place struct {
	Folder *os.File
	Path   string
}

// Stamp is Of for a Place.
func (p Place) Stamp() (Stamp, error) {
	found, _, err := inspect(p)
	return found, err
}

// Accessed returns when a file was last read, as far as its file system records that.
func Accessed(path string) (time.Time, error) {
	_, accessed, err := inspect(Place{Path: path})
	return time.Unix(0, accessed), err
}

// String is a form to make an origin of: see Ledger.
func (s Stamp) String() string { return string(s.appendTo(make([]byte, 0, 40))) }

func (s Stamp) appendTo(encoded []byte) []byte {
	for _, field := range [...]uint64{uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode, uint64(s.Mode)} {
		encoded = binary.LittleEndian.AppendUint64(encoded, field)
	}
	return encoded
}

// unsettled says that the file system counts in whole seconds, and that a write
// could still come without changing the stamp.
func (s Stamp) unsettled() bool {
	return s.Changed%int64(time.Second) == 0 && time.Since(time.Unix(0, s.Changed)) < 2*time.Second
}

const (
	entrySize     = 16
	maxLedgerSize = 256 << 20
)

type entry [entrySize]byte

// Ledger remembers that a file with some stamp was made from some origin, which is
// any text that names its path and content. It is safe for concurrent use.
type Ledger struct {
	path    string
	earlier map[entry]struct{}
	mu      sync.Mutex
	entries []byte
}

// Load reads a ledger. One that is missing or damaged only vouches for less.
func Load(path string) *Ledger {
	content, _ := storage.Read(path, maxLedgerSize)
	l := &Ledger{path: path, earlier: make(map[entry]struct{}, len(content)/entrySize), entries: content[:0]}
	for chunk := range slices.Chunk(content[:len(content)/entrySize*entrySize], entrySize) {
		l.earlier[entry(chunk)] = struct{}{}
	}
	return l
}

func entryOf(origin string, file Stamp) entry {
	digest := sha256.Sum256(append(file.appendTo(make([]byte, 0, 512)), origin...))
	return entry(digest[:entrySize])
}

// Vouches says whether the loaded ledger has this file, which Save then keeps.
func (l *Ledger) Vouches(origin string, file Stamp) bool {
	found := entryOf(origin, file)
	_, known := l.earlier[found]
	if known {
		l.add(found)
	}
	return known
}

// Add notes a file that has just been written.
func (l *Ledger) Add(origin string, file Stamp) {
	if file.Exists() && !file.unsettled() {
		l.add(entryOf(origin, file))
	}
}

func (l *Ledger) add(found entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, found[:]...)
}

// Save stores what was added or vouched for since Load.
func (l *Ledger) Save() error { return storage.Write(l.path, l.entries, storage.WriteOptions{}) }
