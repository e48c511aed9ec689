// Command snapshot writes the price table that is built into coagent8.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"coagent8/models/internal/pricelist"
	"coagent8/storage"
)

func main() {
	from := flag.String("from", cmp.Or(os.Getenv("PRICES_FROM"), pricelist.ModelsDevURL), "path or URL of models.dev's list (PRICES_FROM)")
	date := flag.String("date", cmp.Or(os.Getenv("PRICES_DATE"), time.Now().Format(time.DateOnly)), "day of its figures (PRICES_DATE)")
	out := flag.String("out", "snapshot.json", "file to write")
	flag.Parse()
	if err := generate(*from, *date, *out); err != nil {
		fmt.Fprintln(os.Stderr, "The price table was not written:", err)
		os.Exit(1)
	}
}

func generate(from, date, out string) error {
	taken, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return err
	}
	list, err := load(from, taken)
	if err != nil {
		return err
	}
	table, err := json.MarshalIndent(struct {
		Credit string `json:"credit"`
		Rates  string `json:"rates"`
		pricelist.List
	}{
		"Figures from models.dev, Copyright (c) 2025 models.dev, MIT License: see snapshot.LICENSE. Made by go generate.",
		"USD per million tokens: input, output, cache read, cache write",
		list,
	}, "", "  ")
	if err != nil {
		return err
	}
	// One line for each model keeps a renewal easy to review.
	table = regexp.MustCompile(`\[\n[^\]]*\]`).ReplaceAllFunc(table, func(rates []byte) []byte {
		return bytes.Join(bytes.Fields(rates), nil)
	})
	return storage.Write(out, append(table, '\n'), storage.WriteOptions{Mode: 0o644})
}

func load(from string, taken time.Time) (pricelist.List, error) {
	if strings.Contains(from, "://") {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		return pricelist.Fetch(ctx, from, taken)
	}
	data, err := storage.Read(from, pricelist.MaxBytes)
	if err != nil {
		return pricelist.List{}, err
	}
	return pricelist.Decode(bytes.NewReader(data), taken)
}
