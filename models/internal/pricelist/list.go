// Package pricelist reduces a file of models.dev's shape to the few figures that
// coagent8 needs, without holding the file in memory.
package pricelist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	// MaxBytes bounds a whole file.
	MaxBytes = 32 << 20
	// maxValueBytes bounds one value, such as a model, and so the decoder's buffer.
	maxValueBytes = 1 << 20
	maxModels     = 5000
	maxIDBytes    = 200
	maxRate       = 1e6
)

// ErrTooLarge reports a file, or a part of one, that is beyond the bounds.
var ErrTooLarge = errors.New("it is too large to be a price list")

var (
	// Resellers repeat the makers' ids at other prices, so few sections are read.
	makers = []string{"openai", "anthropic", "google"}
	// hosts stand in, in this order, for a maker that does not sell its model.
	hosts = []string{"google-vertex", "groq"}
)

// Rates are USD per million tokens: input, output, cache read and cache write.
type Rates [4]float64

// List holds rates by model id.
type List struct {
	// Date is the day on which the figures were taken.
	Date string `json:"date"`
	// Newest is the day of the latest entry, or "". A file has no date of its own.
	Newest string           `json:"newest"`
	Makers map[string]Rates `json:"makers"`
	Hosts  map[string]Rates `json:"hosts"`
}

// OlderThan reports whether l's entries are known to end before other's.
func (l List) OlderThan(other List) bool { return l.Newest != "" && l.Newest < other.Newest }

type model struct {
	Released string `json:"release_date"`
	Updated  string `json:"last_updated"`
	Cost     struct {
		Input      *float64 `json:"input"`
		Output     *float64 `json:"output"`
		CacheRead  *float64 `json:"cache_read"`
		CacheWrite *float64 `json:"cache_write"`
	} `json:"cost"`
}

func (m model) rates() (rates Rates, ok bool) {
	if m.Cost.Input == nil || m.Cost.Output == nil {
		return rates, false
	}
	for i, rate := range []*float64{m.Cost.Input, m.Cost.Output, m.Cost.CacheRead, m.Cost.CacheWrite} {
		if rate == nil {
			rate = m.Cost.Input
		}
		if rates[i] = *rate; *rate < 0 || *rate > maxRate {
			return rates, false
		}
	}
	return rates, true
}

// Decode reads the figures of a file that was taken at the given time. An entry
// with no usable price is left out; a file with none is an error.
func Decode(file io.Reader, taken time.Time) (List, error) {
	list := List{Date: taken.Format(time.DateOnly)}
	// An entry dated in the future would make every later file look older.
	latest := taken.AddDate(0, 0, 1)
	sections, count := map[string]map[string]Rates{}, 0
	err := eachModel(file, func(section, id string, m model) error {
		for _, day := range []string{m.Released, m.Updated} {
			if at, err := time.Parse(time.DateOnly, day); err == nil && !at.After(latest) {
				list.Newest = max(list.Newest, day)
			}
		}
		rates, ok := m.rates()
		if slices.Contains(hosts, section) {
			maker, name, _ := strings.Cut(id, "/")
			// A host's price of nothing is an offer, not an estimate.
			id, ok = strings.TrimSuffix(name, "-maas"), ok && rates[1] > 0 && slices.Contains(makers, maker)
		}
		if !ok || id == "" || len(id) > maxIDBytes {
			return nil
		}
		if count++; count > maxModels {
			return ErrTooLarge
		}
		if sections[section] == nil {
			sections[section] = map[string]Rates{}
		}
		sections[section][id] = rates
		return nil
	})
	if err != nil {
		return List{}, err
	}
	if count == 0 {
		return List{}, fmt.Errorf("it has no prices under %s", strings.Join(makers, ", "))
	}
	list.Makers, list.Hosts = merge(sections, makers), merge(sections, hosts)
	return list, nil
}

// merge joins the named sections. The first to list an id wins.
func merge(sections map[string]map[string]Rates, names []string) map[string]Rates {
	merged := map[string]Rates{}
	for _, name := range names {
		for id, rates := range sections[name] {
			if _, listed := merged[id]; !listed {
				merged[id] = rates
			}
		}
	}
	return merged
}

// eachModel visits the well-formed models of the sections that count.
func eachModel(file io.Reader, visit func(section, id string, m model) error) error {
	s := newStream(file)
	err := s.members(func(section string) error {
		wanted := slices.Contains(makers, section) || slices.Contains(hosts, section)
		return s.members(func(key string) error {
			if key != "models" {
				return s.skip()
			}
			return s.members(func(id string) error {
				if !wanted {
					return s.skip()
				}
				var m model
				var mistyped *json.UnmarshalTypeError
				if err := s.Decode(&m); errors.As(err, &mistyped) {
					return nil
				} else if err != nil {
					return err
				}
				return visit(section, id, m)
			})
		})
	})
	return s.finish(err)
}
