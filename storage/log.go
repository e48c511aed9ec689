package storage

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLogLine bounds one line of a log. A longer one counts as damaged.
const maxLogLine = 1 << 20

// ErrBadOffset reports an offset at which no line of the log starts.
var ErrBadOffset = errors.New("no line starts at this offset")

// AppendRecords adds records to a log, one to a line, in a single write, so
// that several processes may append at once. It returns the bytes written.
func AppendRecords[T any](path string, records ...T) (int, error) {
	lines := []byte{'\n'}
	for _, record := range records {
		line, err := encodeRecord(record)
		if err != nil {
			return 0, &fs.PathError{Op: "append", Path: path, Err: err}
		}
		lines = append(lines, line...)
	}
	if err := os.MkdirAll(filepath.Dir(path), privateFolder); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_RDWR, privateFile)
	if err != nil {
		return 0, err
	}
	unlock := lockForAppend(file)
	// The leading line break keeps a torn line from swallowing our first record.
	if info, err := file.Stat(); err == nil && startsLine(file, info.Size()) {
		lines = lines[1:]
	}
	written, err := file.Write(lines)
	unlock()
	return written, cmp.Or(err, file.Close())
}

func startsLine(file *os.File, offset int64) bool {
	before := []byte{0}
	_, _ = file.ReadAt(before, offset-1) // A failure leaves no line break.
	return offset == 0 || before[0] == '\n'
}

// Scanned says how a scan of a log went.
type Scanned struct {
	// End is the offset after the last line that was consumed.
	End int64
	// Damaged and Newer count the lines that were passed over.
	Damaged, Newer int
	// More says that visit declined a record, which then starts at End.
	More bool
}

// ScanRecords visits a log's records from a byte offset until visit declines
// one. A missing log is empty. A last line with no line break is left alone:
// it is torn, or still being written.
func ScanRecords[T any](path string, offset int64, visit func(T) bool) (Scanned, error) {
	scanned := Scanned{End: offset}
	file, _, err := openRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return scanned, nil
	} else if err != nil {
		return scanned, err
	}
	defer file.Close()
	if !startsLine(file, offset) {
		return scanned, &fs.PathError{Op: "read", Path: path, Err: ErrBadOffset}
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return scanned, err
	}
	reader := bufio.NewReader(file)
	for {
		line, length, err := nextLine(reader)
		if errors.Is(err, io.EOF) {
			return scanned, nil
		} else if err != nil {
			return scanned, err
		}
		var record T
		switch err := decodeRecord(line, &record); {
		case length == 1:
		case errors.Is(err, ErrNewerFormat):
			scanned.Newer++
		case err != nil || length > maxLogLine:
			scanned.Damaged++
		case !visit(record):
			scanned.More = true
			return scanned, nil
		}
		scanned.End += length
	}
}

// nextLine returns a line's true length, and at most about maxLogLine of it.
func nextLine(reader *bufio.Reader) (line []byte, length int64, err error) {
	for {
		piece, err := reader.ReadSlice('\n')
		if length += int64(len(piece)); length <= maxLogLine {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, length, err
		}
	}
}

// RecordSize is the length of a record's line, or 0 if it does not encode.
func RecordSize(record any) int {
	line, _ := encodeRecord(record)
	return len(line)
}
