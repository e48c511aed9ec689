package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"
)

// members keeps whatever a notebook holds, so that only what is dropped by name goes unread.
type members map[string]json.RawMessage

// readNotebook drops what running a Jupyter notebook adds to it. What is no notebook
// is plain text.
func readNotebook(data []byte) Content {
	var book, metadata members
	var cells []members
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &book) != nil || json.Unmarshal(book["cells"], &cells) != nil {
		return Content{Kind: Plain, Text: data}
	}
	content := Content{Kind: Notebook}
	digest := sha256.New()
	drop := func(from members, names ...string) {
		for _, name := range names {
			if value := from[name]; !slices.Contains([]string{"", "null", "[]", "{}"}, string(value)) {
				digest.Write(value)
				content.Outputs = string(digest.Sum(nil))
			}
			delete(from, name)
		}
	}
	for _, cell := range cells {
		drop(cell, "outputs", "execution_count", "attachments")
	}
	if json.Unmarshal(book["metadata"], &metadata) == nil {
		drop(metadata, "widgets")
		book["metadata"] = encode(metadata)
	}
	book["cells"] = encode(cells)
	content.Text = encode(book)
	return content
}

// encode lays JSON out as Jupyter does.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(value) // What was decoded always encodes.
	return out.Bytes()
}
