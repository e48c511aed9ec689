package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
)

// Format is the version of the records that this program writes.
const Format = 1

const maxRecordBytes = 64 << 20

var (
	// ErrNewerFormat reports a record that only a later coagent8 understands.
	ErrNewerFormat = errors.New("the record was written by a newer coagent8")
	// ErrCorrupt reports a record that is damaged.
	ErrCorrupt = errors.New("the record is damaged")
)

// WriteRecord writes record, which must encode as a JSON object with no member
// "format", with the format added as its first member. It replaces a damaged
// record but not one of a newer format. Writers that may race must hold a lock.
func WriteRecord(path string, record any, options WriteOptions) error {
	data, err := encodeRecord(record)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	existing, _, err := openRegular(path)
	if err == nil {
		format, _ := formatOf(io.LimitReader(existing, maxRecordBytes))
		_ = existing.Close()
		if format > Format {
			return &fs.PathError{Op: "write", Path: path, Err: ErrNewerFormat}
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return Write(path, data, options)
}

// ReadRecord decodes what WriteRecord wrote, ignoring unknown members. Besides
// the errors of Read it gives ErrNewerFormat and ErrCorrupt.
func ReadRecord(path string, record any) error {
	data, err := Read(path, maxRecordBytes)
	if err != nil {
		return err
	}
	if err := decodeRecord(data, record); err != nil {
		return &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return nil
}

func recordOpening() []byte { return []byte(`{"format":` + strconv.Itoa(Format)) }

func encodeRecord(record any) ([]byte, error) {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return nil, err
	}
	members, isObject := bytes.CutPrefix(object.Bytes(), []byte("{"))
	if _, hasFormat := formatOf(bytes.NewReader(object.Bytes())); !isObject || hasFormat {
		return nil, fmt.Errorf(`%T does not encode as an object without a member "format"`, record)
	}
	data := recordOpening()
	if members[0] != '}' {
		data = append(data, ',')
	}
	if data = append(data, members...); len(data) > maxRecordBytes {
		return nil, ErrTooLarge
	}
	return data, nil
}

func decodeRecord(data []byte, record any) error {
	switch format, _ := formatOf(bytes.NewReader(data)); {
	case format > Format:
		return ErrNewerFormat
	case format < 1:
		return fmt.Errorf("%w: it names no format", ErrCorrupt)
	}
	// Drop the format, which a record that is a map would take for an entry.
	if members, ok := bytes.CutPrefix(data, recordOpening()); ok {
		if bytes.HasPrefix(members, []byte(`,"`)) {
			data = append([]byte("{"), members[1:]...)
		} else if bytes.HasPrefix(members, []byte("}")) {
			data = append([]byte("{"), members...)
		}
	}
	if err := json.Unmarshal(data, record); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil
}

// formatOf reads a JSON object only as far as its member "format". The format
// is 0 if that is missing or is not an integer.
func formatOf(object io.Reader) (format int, present bool) {
	decoder := json.NewDecoder(object)
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return 0, false
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		if name == "format" {
			format, _ = strconv.Atoi(string(value))
			return format, true
		}
	}
	return 0, false
}
