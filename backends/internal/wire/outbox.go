package wire

import (
	"bytes"
	"encoding/json"
	"io"
	"sync"

	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
)

// outbox holds the lines that a CLI has yet to read, so that a full pipe never
// stops us from reading its output or from noticing a cancellation.
type outbox struct {
	mu      sync.Mutex
	changed sync.Cond
	pending []byte
	closed  bool
	traffic *debuglog.Traffic
}

func newOutbox() *outbox {
	o := &outbox{}
	o.changed.L = &o.mu
	return o
}

func (o *outbox) add(v any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return contract.Errorf(contract.ProtocolError, "A message for the CLI could not be encoded: %v. Report this as a bug in coagent8.", err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.traffic.Sent(line.Bytes())
		o.pending = append(o.pending, line.Bytes()...)
		o.changed.Signal()
	}
	return nil
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Signal()
}

// take waits for lines, and returns none once the outbox is closed and empty.
func (o *outbox) take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) == 0 && !o.closed {
		o.changed.Wait()
	}
	taken := o.pending
	o.pending = nil
	return taken
}

// deliver writes to stdin until either side closes. It reports no error: why a
// CLI stopped reading shows better in its output and exit status.
func (o *outbox) deliver(stdin io.WriteCloser) {
	var bug error
	defer contract.Recover(&bug)
	defer stdin.Close()
	for lines := o.take(); len(lines) > 0; lines = o.take() {
		if _, err := stdin.Write(lines); err != nil {
			o.close()
			break
		}
	}
}
