package casefile

// Transition is a line of a case's history that begins a new state.
type Transition struct {
	Entry
	// From is empty for the line that opens the case.
	From State
}

// Unreported are the changes of state that have not yet gone out as events.
func (c *Case) Unreported() []Transition {
	var transitions []Transition
	var from State
	for _, entry := range c.History {
		if entry.State != from && entry.Seq > c.Reported {
			transitions = append(transitions, Transition{entry, from})
		}
		from = entry.State
	}
	return transitions
}
