package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

const (
	maxLineBytes = 16 << 20
	// edgeBytes of an oversized line's start and end are kept, to find its id.
	edgeBytes = 512
)

// readLines calls accept with each line that is not blank, trimmed, and
// oversized with the two ends of a line that is too long to keep.
func readLines(in io.Reader, accept func(line []byte), oversized func(head, tail []byte)) {
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		var chunks [][]byte
		var tail []byte
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var chunk []byte
			chunk, err = reader.ReadSlice('\n')
			if size += len(chunk); size <= maxLineBytes {
				chunks = append(chunks, bytes.Clone(chunk))
			} else {
				chunks = [][]byte{chunks[0]}
			}
			tail = append(lastBytes(tail), lastBytes(chunk)...)
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(bytes.Join(chunks, nil), []byte("\ufeff")))
		if size > maxLineBytes {
			oversized(line, tail)
		} else if len(line) > 0 {
			accept(line)
		}
		if err != nil {
			return
		}
	}
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-edgeBytes):] }

// findID recovers the id of a message that cannot be decoded, so that its
// sender is not left waiting. Clients put the id first or last.
func findID(head, tail []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(head[:min(len(head), edgeBytes)]))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		if key == "id" {
			return validID(value)
		}
	}
	tail, closed := bytes.CutSuffix(bytes.TrimSpace(lastBytes(tail)), []byte("}"))
	if at := bytes.LastIndex(tail, []byte(`"id":`)); closed && at >= 0 {
		return validID(bytes.TrimSpace(tail[at+len(`"id":`):]))
	}
	return nil
}

func validID(value []byte) json.RawMessage {
	if json.Unmarshal(value, new(float64)) == nil || json.Unmarshal(value, new(string)) == nil {
		return value
	}
	return nil
}
