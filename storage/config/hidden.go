package config

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"coagent8/internal/schema"
)

// hiddenCharacters finds values with what comes along unseen from a web page. Such a command would not run, and such
// a model in a deny list would match nothing. A \u escape can be seen, so it passes.
func hiddenCharacters(value *hujson.Value, path []string) (faults []schema.Fault) {
	switch value := value.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			faults = append(faults, hiddenCharacters(&value.Members[i].Value, append(path, keyOf(&value.Members[i])))...)
		}
	case *hujson.Array:
		for i := range value.Elements {
			faults = append(faults, hiddenCharacters(&value.Elements[i], append(path, strconv.Itoa(i)))...)
		}
	case hujson.Literal:
		if offset := bytes.IndexFunc(value, isHidden); offset >= 0 {
			found, _ := utf8.DecodeRune(value[offset:])
			return []schema.Fault{{Path: slices.Clone(path), Message: fmt.Sprintf(
				`holds an invisible character (%U); type the value again, or write \u%04x if it belongs there`, found, found)}}
		}
	}
	return faults
}

// isHidden admits the two joiners, which belong to emoji and to Persian words.
func isHidden(r rune) bool {
	return r >= utf8.RuneSelf && r <= 0xffff && r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Z, unicode.Cf, unicode.Cc)
}
