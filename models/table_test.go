package models

import (
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
)

func pricesFrom(folder, setting string) *Prices {
	return NewPrices(PricesOptions{Folder: folder, Env: security.Env{"COAGENT8_PRICES_URL=" + setting}})
}

func writePriceFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// oneModelList prices the model "m".
func oneModelList(output, updated string) string {
	return `{"openai":{"models":{"m":{"last_updated":"` + updated + `","cost":{"input":1,"output":` + output + `}}}}}`
}

func TestLookupUndoesWhatCLIsAddAndNothingElse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prices.json")
	writePriceFile(t, path, `{
	"reseller":{"models":{"sol":{"cost":{"input":0,"output":0}},"resold":{"cost":{"input":1,"output":1}}}},
	"groq":{"models":{"openai/oss":{"cost":{"input":1,"output":7}},"openai/gift":{"cost":{"input":0,"output":0}}}},
	"google-vertex":{"models":{"openai/oss-maas":{"cost":{"input":1,"output":6}},"openai/sol":{"cost":{"input":1,"output":99}}}},
	"openai":{"models":{"sol":{"cost":{"input":2,"output":10,"cache_read":0.1}},"sol-pro":{"cost":{"input":9,"output":180}},
		"big":{"cost":{"input":1,"output":2}},"big-max":{"cost":{"input":1,"output":3}},"costless":{},"half":{"cost":{"input":1}},
		"negative":{"cost":{"input":1,"output":-1}},"mistyped":{"cost":{"input":1,"output":"5"}},"free":{"cost":{"input":0,"output":0}}}},
	"anthropic":{"models":{"opus":{"cost":{"input":4,"output":20}},"opus-20250101":{"cost":{"input":4,"output":25}}}},
	"google":{"models":{"pro-preview":{"cost":{"input":2,"output":12}},"-preview":{"cost":{"input":2,"output":12}}}}}`)
	table := pricesFrom("", path).Table()
	const unit = " USD per million output tokens"
	for want, ids := range map[string][]string{
		"10" + unit:      {"sol", "sol-xhigh"},
		"180" + unit:     {"sol-pro"},
		"3" + unit:       {"big-max", "big-max-low"},
		"0" + unit:       {"free"},
		"20" + unit:      {"opus[1m]", "opus-20260101", "opus-thinking", "opus-20260101-thinking-high[1m]"},
		"25" + unit:      {"opus-20250101", "opus-20250101[1m]"},
		"12" + unit:      {"pro", "pro-high"},
		"about 6" + unit: {"oss", "oss-medium"},
		"price unknown":  {"", "[1m]", "-low", "so", "sol-mini", "opus-2026", "resold", "gift", "costless", "half", "negative", "mistyped"},
	} {
		for _, id := range ids {
			if got := table.Lookup(id).Describe(); got != want {
				t.Errorf("%q: %s, want %s", id, got, want)
			}
		}
	}
	if got, want := table.Lookup("sol"), (Price{Exact, 2, 10, 0.1, 2}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if (Table{}).Lookup("sol").Known() {
		t.Error("the zero table knows a price")
	}
}

func TestCostChargesEachTokenOnce(t *testing.T) {
	price := Price{Exact, 2, 10, 0.5, 4}
	for usage, want := range map[contract.Usage]float64{
		{Input: 100, Cached: 40, CacheWrite: 10, Output: 7}: 100 + 20 + 40 + 70,
		{Input: 10, Cached: 40, Output: -5}:                 20,
	} {
		if got := price.Cost(usage) * 1e6; math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v: %v, want %v", usage, got, want)
		}
	}
}

func TestDollarsNeverHidesASmallAmount(t *testing.T) {
	for amount, want := range map[float64]string{
		0: "0.00", 0.0000114: "0.000011", 0.005: "0.0050", 0.000999: "0.0010", 0.00999: "0.010", 0.015: "0.015", 1.234: "1.23", 2e7: "20000000.00",
	} {
		if got := Dollars(amount); got != want {
			t.Errorf("%v: %s, want %s", amount, got, want)
		}
	}
}

func TestBuiltInPricesServeUntilNewerOnesAreStored(t *testing.T) {
	prices := pricesFrom(t.TempDir(), "")
	table, builtIn := prices.Table(), "models.dev "+snapshot().Date
	if table.Source() != builtIn || table.Warnings() != nil || len(table.list.Makers) < 50 || !prices.Stale() {
		t.Fatalf("%s, %q, %d models, stale %v", table.Source(), table.Warnings(), len(table.list.Makers), prices.Stale())
	}
	for date, want := range map[string]string{"2020-01-01": builtIn, "2120-01-01": "models.dev 2120-01-01"} {
		stored := storedPrices{List: snapshot()}
		stored.List.Date = date
		if err := storage.WriteRecord(prices.stem+".json", stored, storage.WriteOptions{}); err != nil {
			t.Fatal(err)
		}
		if got := prices.Table().Source(); got != want {
			t.Errorf("stored on %s: %s, want %s", date, got, want)
		}
	}
	writePriceFile(t, prices.stem+".json", `{"format":1,"li`)
	if got := prices.Table().Source(); got != builtIn {
		t.Errorf("with a damaged copy: %s", got)
	}
}

func TestALocalPriceFileCountsAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my prices.json")
	asURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	for _, setting := range []string{path, asURL.String()} {
		prices := pricesFrom(t.TempDir(), setting)
		wantUnknown := func() {
			t.Helper()
			table := prices.Table()
			if len(table.list.Makers) > 0 || !strings.Contains(strings.Join(table.Warnings(), ""), "my prices.json") || prices.Stale() {
				t.Fatalf("%s: %+v", setting, table)
			}
		}
		wantUnknown()
		for _, output := range "123456789" {
			writePriceFile(t, path, "\ufeff"+oneModelList(string(output), ""))
			if table := prices.Table(); table.Lookup("m").Output != float64(output-'0') || !strings.Contains(table.Source(), "my prices.json 20") {
				t.Fatalf("%s after writing %c: %+v", setting, output, table)
			}
		}
		writePriceFile(t, path, "{")
		wantUnknown()
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		wantUnknown()
	}
}

func TestAnUnusablePriceSettingIsNotQuoted(t *testing.T) {
	for _, setting := range []string{"ftp://me:hunter2@localhost/x", "https://me:hunter2@localhost:port/", "file://"} {
		prices := pricesFrom(t.TempDir(), setting)
		table := prices.Table()
		if len(table.Warnings()) != 1 || strings.Contains(table.Warnings()[0]+table.Source(), "hunter2") || len(table.list.Makers) > 0 || prices.Stale() {
			t.Errorf("%s: %+v", setting, table)
		}
	}
}

func BenchmarkWarmPriceLookupAgainstStat(b *testing.B) {
	path := filepath.Join(b.TempDir(), "prices.json")
	writePriceFile(b, path, oneModelList("5", ""))
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		b.Fatal(err)
	}
	prices := pricesFrom("", path)
	var stat, lookup time.Duration
	for b.Loop() {
		start := time.Now()
		_, _ = os.Stat(path)
		middle := time.Now()
		prices.Table().Lookup("m-high")
		stat, lookup = stat+middle.Sub(start), lookup+time.Since(middle)
	}
	b.ReportMetric(float64(lookup)/float64(stat), "stats/op")
}
