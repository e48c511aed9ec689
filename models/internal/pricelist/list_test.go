package pricelist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

var taken = time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)

const oddList = `{"$schema":"x","notes":[1,{"a":[]}],"other":{"models":null},"openai":{"env":["A"],"models":{
	"a":{"release_date":"2026-01-02","last_updated":"2026-01-05","cost":{"input":1,"output":2,"cache_write":3}},
	"b":{"last_updated":"2062-01-01"},"c":7,"d":{"cost":{"input":1,"output":1e999}}}}}`

func TestOddEntriesDoNotSpoilTheRest(t *testing.T) {
	list, err := Decode(strings.NewReader(oddList), taken)
	if err != nil || len(list.Makers) != 1 || list.Makers["a"] != (Rates{1, 2, 1, 3}) || list.Newest != "2026-01-05" || list.Date != "2026-01-10" {
		t.Errorf("%+v, %v", list, err)
	}
}

func manyModels(section string, count int) string {
	var file strings.Builder
	file.WriteString(`{"google":{"models":{"g":{"cost":{"input":1,"output":2}}}},"` + section + `":{"models":{"":{}`)
	for i := range count {
		fmt.Fprintf(&file, `,"m%d":{"description":"%0700d","cost":{"input":1,"output":2}}`, i, i)
	}
	return file.String() + "}}}"
}

func TestALargeFileTakesLittleMemory(t *testing.T) {
	file := manyModels("reseller", 8000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	list, err := Decode(strings.NewReader(file), taken)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || len(list.Makers) != 1 || allocated > uint64(len(file)/2) {
		t.Errorf("%d bytes allocated for a file of %d: %d models, %v", allocated, len(file), len(list.Makers), err)
	}
	if _, err := Decode(strings.NewReader(manyModels("openai", maxModels)), taken); !errors.Is(err, ErrTooLarge) {
		t.Errorf("with too many models: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{oddList, oddList[:90], "", "[]", `{"groq":{"models":{"openai/a":{"cost":{"input":0,"output":1}}}}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		list, err := Decode(bytes.NewReader(file), taken)
		if err != nil {
			return
		}
		if !json.Valid(bytes.TrimPrefix(file, []byte("\ufeff"))) || len(list.Makers)+len(list.Hosts) == 0 {
			t.Fatalf("accepted as %+v", list)
		}
		for _, section := range []map[string]Rates{list.Makers, list.Hosts} {
			for id, r := range section {
				if id == "" || min(r[0], r[1], r[2], r[3]) < 0 || max(r[0], r[1], r[2], r[3]) > maxRate {
					t.Fatalf("%q costs %v", id, r)
				}
			}
		}
	})
}
