package sessions

import (
	"os"
	"testing"

	"coagent8/internal/contract"
)

// Whatever a history holds, paging moves forward and keeps what is added later.
func FuzzHistory(f *testing.F) {
	const line = `{"format":1,"at":"2030-01-01T00:00:00Z","kind":"answer","text":"a","continued":true}` + "\n"
	f.Add(line+line+line, int64(len(line)), uint8(1))
	f.Add(line+`{"format":2}`+"\n\n"+line[:30], int64(-1), uint8(99))
	f.Add(`{"format":1,"kind":"begin","run":1}`+"\n"+`{"format":1,"kind":"text","text":"b"}`+"\n", int64(3), uint8(0))
	lease, err := NewStore(Options{Folder: f.TempDir()}).Create(Record{Handle: NewHandle(), Workspace: here})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = lease.Release() })
	f.Fuzz(func(t *testing.T, content string, cursor int64, size uint8) {
		limit := 1 + int(size)%MaxPageEvents
		must(t, os.WriteFile(lease.file(historyFile), []byte(content), 0o600))
		must(t, os.WriteFile(lease.file(liveFile), []byte(content), 0o600))
		must(t, lease.Note(Answer, "the end"))
		_, err := lease.View()
		must(t, err)
		if _, err := lease.History(cursor, limit); err != nil && !contract.HasCode(err, contract.InputLimit) {
			t.Fatalf("the cursor %d gave %v", cursor, err)
		}
		for offset := int64(0); ; {
			page, err := lease.History(offset, limit)
			must(t, err)
			count := len(page.Events)
			if count == 0 || count > limit || page.Next != 0 && page.Next <= offset || page.Next == 0 && page.Events[count-1].Text != "the end" {
				t.Fatalf("from %d, with a limit of %d: %+v", offset, limit, page)
			}
			if offset = page.Next; offset == 0 {
				return
			}
		}
	})
}
