package settings

import "slices"

// ViewerRights let a person use the commands that only read: scan, explain, status, cases, show and audit.
func ViewerRights(stack Stack) []Statement {
	return []Statement{
		{Sid: "Read", Actions: slices.Concat(diagnosisReads, groupReads, quotaReads), Resources: []string{"*"}},
		{Sid: "FindZombies", Actions: zombieReads, Resources: []string{"*"}},
		{Sid: "Advise", Actions: adviceReads, Resources: []string{"*"}},
		{Sid: "ReadLedger", Actions: []string{"dynamodb:GetItem", "dynamodb:Query"}, Resources: ledgerARNs(stack)},
		{Sid: "ReadAudit", Actions: []string{"logs:FilterLogEvents"}, Resources: auditARNs(stack)},
	}
}

// ApproverRights add approve, reject, undo, pause and resume. They are only the right to ask: the stack acts.
func ApproverRights(stack Stack) []Statement {
	return append(ViewerRights(stack), Statement{
		Sid: "Command", Actions: []string{"sqs:SendMessage"}, Resources: []string{stack.ARN("sqs", stack.CommandQueue())},
	})
}
