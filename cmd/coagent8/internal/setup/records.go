package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"coagent8/storage"
)

// record is what a host's file cannot tell: how it was before setup. Without it
// cleanup still removes our entry, but may leave an empty file behind.
type record struct {
	File string `json:"file"`
	// Client is missing in the first release's records.
	Client string `json:"client,omitempty"`
	// Made says that there was no file, and Folders are those made for it and for its host's skills.
	Made    bool     `json:"made"`
	Folders []string `json:"folders"`
	// Parents counts the containers around our values that were the user's.
	Parents int `json:"parents"`
	// Original is the backup from before setup. Written is the digest of our last
	// write, if nothing but our writes lies between the two.
	Original string `json:"original"`
	Written  string `json:"written"`
	// Programs are the commands that our entry may have.
	Programs []string `json:"programs"`
	// Rules are the permission rules that we added.
	Rules []string `json:"rules"`

	// known says that the record is, or is about to be, on disk.
	known bool
	// first says that the coming write is the first that puts anything of ours in the file.
	first bool
}

// entryOf reports whether the file is one in which that host has its servers.
func (rec *record) entryOf(client string) bool {
	if rec.Client != "" {
		return rec.Client == client && len(rec.Programs) > 0
	}
	first := map[string]string{"codex": "config.toml", "claude": ".claude.json", "agy": "mcp_config.json", "vscode": "mcp.json"}
	return first[client] == filepath.Base(rec.File)
}

func (r *run) recordPath(file string) string {
	return r.paths.State("setup", digest([]byte(file))[:16]+".json")
}

// loadRecord takes a damaged record for a missing one.
func (r *run) loadRecord(file string) (record, error) {
	rec := record{known: true}
	err := storage.ReadRecord(r.recordPath(file), &rec)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrCorrupt) {
		return record{File: file}, nil
	}
	return rec, err
}

func (r *run) saveRecord(rec record) error {
	if rec.known {
		return storage.WriteRecord(r.recordPath(rec.File), rec, storage.WriteOptions{Durable: true})
	}
	if err := os.Remove(r.recordPath(rec.File)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// begin notes how a file is that holds nothing of ours, unless an earlier setup has.
func (rec *record) begin(before content, parents int) {
	if rec.known && before.exists {
		return
	}
	rec.first, rec.Made, rec.Parents = true, !before.exists, parents
	rec.willMake(filepath.Dir(rec.File))
}

// willMake notes a folder, and its parents, as far as they are missing.
func (rec *record) willMake(folder string) {
	for ; !storage.Exists(folder) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if !slices.Contains(rec.Folders, folder) {
			rec.Folders = append(rec.Folders, folder)
		}
	}
}

// follow notes one of our writes.
func (rec *record) follow(before, after content, backup string) {
	unbroken := rec.first || rec.Written == digest(before.data)
	if rec.known, rec.Written = true, ""; unbroken {
		rec.Written = digest(after.data)
	}
	if rec.first {
		rec.Original = backup
	}
}

// undo returns what cleanup leaves of now, given the file without our values.
// The backup knows what an edit cannot: that a file was empty, or a key null.
func (rec *record) undo(now content, stripped []byte) content {
	if rec.Made && isBlank(stripped) {
		return content{}
	}
	if rec.Written == digest(now.data) {
		data, err := storage.Read(rec.Original, maxFileBytes)
		if err == nil && filepath.Base(rec.Original) == backupName(rec.File, data) {
			return content{data, true}
		}
	}
	return content{stripped, true}
}

// forget drops a file's record, and returns the folders that were made for it.
func (r *run) forget(file string) ([]string, error) {
	rec, err := r.loadRecord(file)
	if err != nil || r.request.DryRun {
		return nil, err
	}
	return rec.Folders, r.saveRecord(record{File: file})
}

// records returns all that can be read, those of hosts under another CODEX_HOME too.
func (r *run) records() []record {
	var all []record
	files, _ := os.ReadDir(r.paths.State("setup")) // No folder means no records.
	for _, file := range files {
		var rec record
		if storage.ReadRecord(r.paths.State("setup", file.Name()), &rec) == nil {
			all = append(all, rec)
		}
	}
	return all
}

func (r *run) recordedPrograms(except func(file string) bool) []string {
	var programs []string
	for _, rec := range r.records() {
		if !except(rec.File) {
			programs = append(programs, rec.Programs...)
		}
	}
	return programs
}
