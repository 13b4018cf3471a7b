package settings

import "slices"

// doctorReads are the checks that IAM cannot scope to the stack, or that are about the whole account.
var doctorReads = []string{
	"cloudtrail:DescribeTrails", "cloudtrail:GetEventSelectors", "cloudtrail:GetTrailStatus",
	"events:ListRules", "lambda:ListEventSourceMappings",
}

// ViewerRights let a person use the commands that only read: scan, explain, status, cases, show, audit, report and
// doctor.
func ViewerRights(stack Stack) []Statement {
	var functions []string
	for _, function := range append(Functions(), DeliverFunction) {
		functions = append(functions, stack.ARN("lambda", "function:"+stack.Name+"-"+string(function)))
	}
	// CloudFormation names a role after its stack, which a StackSet names after itself.
	ownRoles := []string{rolesOf(stack, stack.Name+"-"), rolesOf(stack, "StackSet-"+stack.Name)}
	return []Statement{
		allow("Read", anyResource(), distinct(slices.Concat(diagnosisReads, groupReads, quotaReads, familyReads()))...),
		allow("FindZombies", anyResource(), zombieReads...),
		allow("Advise", anyResource(), adviceReads...),
		allow("ReadLedger", ledgerARNs(stack), "dynamodb:GetItem", "dynamodb:Query"),
		allow("ReadAudit", auditARNs(stack), "logs:FilterLogEvents"),
		allow("CheckAccount", anyResource(), doctorReads...),
		allow("CheckFunctions", functions, "lambda:GetFunctionConcurrency", "lambda:GetFunctionConfiguration"),
		allow("CheckDeadLetters", stack.arns("sqs", stack.DeadLetterQueue()), "sqs:GetQueueAttributes"),
		allow("CheckTopics", withTeamTopicARNs(stack), "sns:GetTopicAttributes"),
		// IAM's simulator discloses what a role may do, so it is kept from the account's other roles.
		allow("CheckRoles", ownRoles, "iam:SimulatePrincipalPolicy"),
	}
}

// rolesOf matches the roles whose names start with prefix, which CloudFormation may have cut short.
func rolesOf(stack Stack, prefix string) string {
	const surelyKept = 24
	return stack.roleARN(prefix[:min(len(prefix), surelyKept)] + "*")
}

// ApproverRights add approve, reject, undo, pause, resume and manual events. They are only the right to ask: the
// stack makes the change.
func ApproverRights(stack Stack) []Statement {
	manualEvents := putEvents("SendEvents", stack, "burstguard.manual")
	return slices.Concat(ViewerRights(stack), CommandRights(stack), []Statement{manualEvents})
}

// CommandRights are what approve, reject, undo, pause and resume need beyond a viewer's. They share one queue, so IAM
// cannot tell them apart.
func CommandRights(stack Stack) []Statement {
	return []Statement{allow("Command", stack.arns("sqs", stack.CommandQueue()), "sqs:SendMessage")}
}

// ChatApproverRights are what the buttons in chat need. Triage takes nothing but approve and reject from their queue.
func ChatApproverRights(stack Stack) []Statement {
	return []Statement{allow("AnswerRequests", stack.arns("sqs", stack.ApprovalQueue()), "sqs:SendMessage")}
}

// EnrollRights are what enroll needs beyond a viewer's. The stack grants them to nobody, since the mode tag is what
// lets it change a resource.
func EnrollRights(stack Stack) []Statement {
	taggable := stack.arns("ec2", "instance/*", "volume/*", "launch-template/*")
	return append([]Statement{
		allow("Enroll", taggable, "ec2:CreateTags").when(onlyTags(TagMode)...),
		allow("EnrollGroups", anyGroup(stack), "autoscaling:CreateOrUpdateTags").when(onlyTags(TagMode)...),
	}, familyEnrollRights(stack)...)
}

// UninstallRights are what uninstall needs beyond an approver's. The stack grants them to nobody.
func UninstallRights(stack Stack) []Statement {
	return []Statement{
		allow("DeleteAlarms", ownAlarmARNs(stack), "cloudwatch:DeleteAlarms"),
		allow("Unmark", anyResource(), "ec2:DeleteTags").when(onlyTags(TagDeleteAfter, TagRecycle)...),
	}
}

// RehearseRights are what doctor --rehearse needs beyond a viewer's. They are no part of an approver's, since IAM
// cannot tell a rehearsal from any other input to a function.
func RehearseRights(stack Stack) []Statement {
	var functions []string
	for _, function := range StepFunctions() {
		functions = append(functions, stack.ARN("lambda", "function:"+stack.Name+"-"+string(function)))
	}
	return []Statement{allow("Rehearse", functions, "lambda:InvokeFunction")}
}
