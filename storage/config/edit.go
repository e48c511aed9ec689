package config

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/jsonc"
	"coagent8/storage"
)

// editPatience bounds the wait for another process's edit.
const editPatience = 10 * time.Second

// AllowModels adds ids to governance.models.allow, leaving out those that are
// allowed already; builtIn is as for Load. The rest of the file is kept byte for
// byte, and a missing file is created. One that cannot be read, is not valid or
// cannot be saved gives CONFIG_INVALID and stays as it was.
func AllowModels(ctx context.Context, paths Paths, builtIn []string, ids []string) error {
	return edit(ctx, paths, builtIn, func(current *Config, file *jsonc.Document) error {
		return addToList(file, []string{"governance", "models", "allow"}, current.Governance.Models.Allow, ids)
	})
}

// addToList appends each of items that is not among those present, once.
func addToList(file *jsonc.Document, path, present, items []string) error {
	for i, item := range items {
		if slices.Contains(present, item) || slices.Contains(items[:i], item) {
			continue
		}
		if err := file.Append(path, item); err != nil {
			return err
		}
	}
	return nil
}

// edit reads, changes and saves the configuration under a lock. It saves only a
// change that leaves a valid file valid.
func edit(ctx context.Context, paths Paths, builtIn []string, change func(current *Config, file *jsonc.Document) error) error {
	waiting, cancel := context.WithTimeout(ctx, editPatience)
	defer cancel()
	held, err := storage.Lock(waiting, paths.State("config.lock"))
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return ctx.Err()
	case waiting.Err() != nil:
		return notChanged(paths.File, errors.New("another coagent8 is still editing it"))
	default:
		return notChanged(paths.File, err)
	}
	defer func() { _ = held.Release() }()

	before, err := storage.Read(paths.File, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return notChanged(paths.File, err)
	}
	current, err := parseConfig(paths.File, before, builtIn)
	if err != nil {
		return err
	}
	file, err := jsonc.Parse(before)
	if err == nil {
		err = change(current, file)
	}
	if err != nil {
		return notChanged(paths.File, err)
	}
	after := file.Bytes()
	if bytes.Equal(after, before) {
		return nil
	}
	if _, err := parseConfig(paths.File, after, builtIn); err != nil {
		return contract.Errorf(contract.ConfigInvalid, "%s was not changed, since the change would leave it invalid: %s", paths.File, contract.AsError(err).Message)
	}
	if err := storage.Write(paths.File, after, storage.WriteOptions{Durable: true, UserFile: true}); err != nil {
		return notChanged(paths.File, err)
	}
	return nil
}

func notChanged(file string, cause error) error {
	return contract.Errorf(contract.ConfigInvalid, "%s was not changed (%v). Mend that and try again, or edit the file by hand.", file, cause)
}
