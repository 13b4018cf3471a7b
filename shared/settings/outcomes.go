package settings

// The event that tells other tools of each change of a case's state, on the default bus.
const (
	OutcomeSource     = "burstguard"
	OutcomeDetailType = "Case State Change"
)

// The metrics of outcomes. Every one has the stack's name as a dimension, and CasesMetric also the state.
const (
	OutcomeNamespace = "burstguard"
	StackDimension   = "Stack"
	StateDimension   = "State"

	CasesMetric    = "Cases"
	DowntimeMetric = "DowntimeSeconds"
	CostMetric     = "MonthlyUSDChange"
)

// Dashboard is the name of the dashboard. It has the region in it, because dashboards' names span the account.
func (s Stack) Dashboard() string { return s.Name + "-" + s.Region }

// reportOutcomes is bound to its source, or a function could send itself manual events.
func reportOutcomes(stack Stack) Statement {
	return Statement{
		Sid: "ReportOutcomes", Actions: []string{"events:PutEvents"}, Resources: []string{stack.ARN("events", "event-bus/default")},
		Conditions: []Condition{{StringEquals, "events:source", []string{OutcomeSource}}},
	}
}
