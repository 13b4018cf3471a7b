package physics

// Run is one stretch of queued work, in minutes on the caller's clock. End is zero while work remains.
type Run struct{ Start, End int64 }

// Queue holds the work that a limit has put off. The zero value drops it instead, as a service's callers do.
type Queue struct {
	// Waits makes unmet demand wait, as a batch job's does.
	Waits bool
	Runs  []Run

	backlog float64
	busy    bool
}

// Offer adds a minute's new work and returns all that is wanted.
func (q *Queue) Offer(now int64, arrived float64) float64 {
	if !q.Waits {
		return arrived
	}
	q.backlog += arrived
	switch {
	case q.backlog > 0 && !q.busy:
		q.Runs = append(q.Runs, Run{Start: now})
	case q.backlog == 0 && q.busy:
		q.Runs[len(q.Runs)-1].End = now
	}
	q.busy = q.backlog > 0
	return q.backlog
}

// Serve takes off the work that was done.
func (q *Queue) Serve(done float64) {
	if done >= q.backlog*(1-rounding) {
		q.backlog = 0
	} else {
		q.backlog -= done
	}
}
