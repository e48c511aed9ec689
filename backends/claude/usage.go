package claude

import (
	"cmp"

	"coagent8/internal/contract"
)

func (t tokenUsage) usage() contract.Usage {
	return contract.Usage{Input: t.Input + t.CacheRead + t.CacheWrite, Cached: t.CacheRead, CacheWrite: t.CacheWrite, Output: t.Output}
}

// requests sums a turn's finished model requests, which is all that is known of
// a turn that gives no result.
type requests struct {
	earlier contract.Usage
	// id names the latest request, whose counts may be stated several times.
	id     string
	latest contract.Usage
	done   bool
}

func (r *requests) begin(id string) {
	*r = requests{earlier: r.total(), id: id}
}

func (r *requests) note(counted tokenUsage, done bool) {
	r.latest, r.done = r.latest.Plus(counted.usage().Beyond(r.latest)), r.done || done
}

func (r *requests) total() contract.Usage {
	if !r.done {
		return r.earlier
	}
	return r.earlier.Plus(r.latest)
}

// meter takes the usage from any event that has some.
func (p *progress) meter(e *event) {
	var total contract.Usage
	switch {
	case p.isResult(e):
		total = e.Usage.usage()
	case e.Stream.Type == "message_start":
		p.requests.begin(e.Stream.Message.ID)
		p.requests.note(e.Stream.Message.Usage, false)
	case e.Stream.Type == "message_delta":
		p.requests.note(e.Stream.Usage, true)
		total = p.requests.total()
	// A message that was not streamed comes with its stop reason.
	case e.Type == "assistant" && e.Message.StopReason != "" && e.Message.Model != syntheticModel:
		if e.Message.ID != p.requests.id {
			p.requests.begin(e.Message.ID)
		}
		p.requests.note(e.Message.Usage, true)
		total = p.requests.total()
	}
	var known contract.Usage
	if p.reply.Usage != nil {
		known = *p.reply.Usage
	}
	// An interrupted or refused turn may be reported as zero, whatever it cost.
	if more := total.Beyond(known); more != (contract.Usage{}) {
		p.reply.Usage = new(known.Plus(more))
		p.turn.Report(cmp.Or(e.Message.Model, p.reply.Model), p.reply.Usage)
	}
}
