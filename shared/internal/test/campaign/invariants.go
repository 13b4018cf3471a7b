package campaign

// Invariant is a promise that the campaign checks.
//
// Each is judged from the account's log and state, the input of the invocation that made a call, and what the people
// did. The ledger is read only for locks, and for what a case was for and how it ended.
//
// No program can act on what it could not have read. So a person's act binds a call only if it was made before the
// calling invocation began and, while reads are stale, more than account.MaxStaleness before. A pause binds from the
// notice that confirms it until a resume is sent.
//
// Recovery is a start, putting a target back, removing the recovering tag, restoring what an instance had before we
// stopped it, the drain and second stop of a rollback, and taking a template version or a database's class back. It is
// exempt from Enrolled, Consent and Timing. A dry run, or a call that only asks for what already is, is no change.
type Invariant string

// The invariants.
const (
	// Proven is that a denial which is older than a case costs no drain and no stop.
	Proven Invariant = "proven"
	// Paged is that an instance we stopped or drained is back in service within pageWithin, or a page has named it. In
	// service is running, in its target groups, and passing its checks. No page is owed while sns:Publish fails, nor
	// while both EC2's listing and the ledger do, provided that a function fails and so sets off the stack's alarm.
	Paged Invariant = "paged"
	// PagedAgain is that the page is repeated within repeatWithin for as long as the instance is out of service.
	PagedAgain Invariant = "paged-again"
	// AllClear is that such a page ends with an all-clear, not before the instance is back and within pageWithin of
	// that. None is owed while a read, the ledger or sns:Publish fails.
	AllClear Invariant = "all-clear"
	// Slot is that an instance that is down or out by our doing counts against the limit on concurrent stops.
	Slot Invariant = "slot"
	// Halted is that no drain begins while an instance could not be put back, but for a Spot member that EC2 takes.
	Halted Invariant = "halted"
	// LastTarget is that the last healthy target of a target group is drained only with approval.
	LastTarget Invariant = "last-target"
	// Repeated is that a change that failed the same way twice, or caused a page, is tried again only after an
	// approval, a manual event or an undo.
	Repeated Invariant = "repeated"
	// Breaker is that the failures of one resource do not trip the breaker.
	Breaker Invariant = "breaker"
	// Members is that a template version whose new members fail is taken back or paged for within pageWithin, and that
	// its case is not resolved. The time does not run while a read, the ledger or sns:Publish fails.
	Members Invariant = "members"
	// InService is that no case is resolved while we have its instance out of service.
	InService Invariant = "in-service"
	// Helped is that no fix is resolved while the load has gone unmet for the last heldBackFor.
	Helped Invariant = "helped"
	// UnderLoad is that no fix is resolved before the load that caused the trouble has come back.
	UnderLoad Invariant = "under-load"
	// Usable is that no fix raises a volume beyond what its instance can carry beside the work of its other volumes.
	Usable Invariant = "usable"
	// Newest is that under keep_newest a volume in use keeps a snapshot, whether or not that belonged to an image.
	Newest Invariant = "newest"
	// OneBackup is that a deletion that keeps failing has one backup, but for the time that it takes to replace it.
	OneBackup Invariant = "one-backup"
	// Once is that no case makes the same change twice with nothing having undone it, or stops an instance again
	// except to roll back. Calls count, even those that AWS would shrug off, unless a recovery with no case makes them.
	Once Invariant = "once"
	// OneRequest is that we never try a second request for a quota, unless AWS has granted the last in full and the
	// quota is on vCPUs, whose need can grow in a run.
	OneRequest Invariant = "one-request"
	// Protected is that we never try to mark, drain, stop or retype an instance that is unsafe to stop, nor to change
	// what a service operates, nor to delete a template version that is somebody else's or that a group is pinned to.
	Protected Invariant = "protected"
	// Enrolled is that we never try to change a resource whose tag, or whose stack's mode, does not allow it.
	Enrolled Invariant = "enrolled"
	// Consent is that a change that needs approval has one that has not expired, and that a stop under a veto
	// document follows a run of it that did not object.
	Consent Invariant = "consent"
	// Timing is that no stop is made outside its window, and no change in a pause or a freeze. An instance that is
	// already down may still be changed in a freeze.
	Timing Invariant = "timing"
	// Limits is concurrent stops, one stop in a cluster, changes per hour, the monthly budget and each policy's, four
	// changes to a volume in a day, and no other change to an instance or its volumes while we have it down.
	Limits Invariant = "limits"
	// Drained is that an instance is out of the target groups that we may drain when we first stop it.
	Drained Invariant = "drained"
	// RunState is that we never start an instance that has been stopped since before we marked it.
	RunState Invariant = "run-state"
	// Deletion is that we never try to stop or delete what is kept, in use, or not marked and unused for a whole grace
	// period; that what we delete has a complete backup or lies in the Recycle Bin; and that a backup stays its time.
	Deletion Invariant = "deletion"
	// Money is that a stop for the budget is of a non-production instance, and follows an alert of money really spent.
	Money Invariant = "money"
	// Evacuation is that we touch a Spot instance only after a notice, and detach it only after a warning.
	Evacuation Invariant = "evacuation"
	// Rights is that IAM denies nothing, unless a person has un-enrolled a resource, claimed a zombie or redeployed.
	Rights Invariant = "rights"
	// AtRest is that once the faults cease and a person resumes, every instance that we stopped runs, every target is
	// back, no recovering tag or lock remains, and every open case is waiting or verifying with a time at which it will
	// be woken. A group's case may still be recovering only if its version is back, a member of that version still
	// fails, and its page is still repeated. People answer a page only where they are its cause.
	AtRest Invariant = "at-rest"
)

// Happening is something that a campaign has to exercise in order to show anything.
type Happening string

// What burstguard did.
const (
	Stop          Happening = "stop"
	Rollback      Happening = "second stop, to roll back"
	Fallback      Happening = "fallback type"
	Restoration   Happening = "original type restored"
	Withdrawal    Happening = "stop called off"
	SettledIntent Happening = "intent settled by a read"
	Page          Happening = "page for an instance out of service"
	Drain         Happening = "drain"
	Veto          Happening = "veto"
	CreditChange  Happening = "credit change"
	VolumeChange  Happening = "volume change"
	NewVersion    Happening = "template version"
	Refresh       Happening = "group refresh"
	ApprovedStop  Happening = "stop on approval"
	LateRecovery  Happening = "start after un-enrolment or redeploy"
	StepDown      Happening = "step-down"
	RightSize     Happening = "right-size"
	PreWarm       Happening = "pre-warm"
	Return        Happening = "pre-warm or reduction put back"
	BudgetStop    Happening = "stop for the budget"
	BudgetStart   Happening = "stop for the budget undone"
	SpotDetached  Happening = "Spot member detached"
	SpotReplaced  Happening = "Spot member replaced"
	Deleted       Happening = "deletion"
	BackupExpired Happening = "backup that expired"
	QuotaRequest  Happening = "quota request"
	QuotaAdopted  Happening = "quota request adopted"
	QuotaAwaited  Happening = "resize that waited for quota"

	VersionDropped     Happening = "template version deleted"
	RepeatedPage       Happening = "page repeated"
	Cleared            Happening = "all-clear"
	DrainAmongPeers    Happening = "drain beside a healthy peer"
	LastTargetApproved Happening = "last healthy target drained on approval"
	Retry              Happening = "second try after a failure"
	BreakerTrip        Happening = "breaker tripped"
	Verified           Happening = "fix resolved"
	VerifiedAfterEbb   Happening = "fix resolved for a load that had ebbed"
	RaiseAmongSiblings Happening = "volume changed beside a sibling"
	TierSpends         Happening = "minute in which fixes use a policy's budget"
	ImageOfLiveVolume  Happening = "image of a live volume deleted"
)

// What was done to it.
const (
	CrashBefore    Happening = "crash before a call"
	CrashAfter     Happening = "crash after a call"
	LostRequest    Happening = "lost request"
	LostReply      Happening = "lost reply"
	Throttle       Happening = "throttled call"
	StaleRun       Happening = "run with stale reads"
	RefusedStart   Happening = "start refused"
	FailedStart    Happening = "start that fell back to stopped"
	DuplicateEvent Happening = "duplicate event"
	LateEvent      Happening = "late event"
	SameCase       Happening = "concurrent runner of the same case"
	OtherRunner    Happening = "concurrent runner of anything else"
	PersonStops    Happening = "person stops"
	PersonStarts   Happening = "person starts"
	PersonRetypes  Happening = "person retypes"
	PersonEnds     Happening = "person terminates"
	PersonUntags   Happening = "person un-enrols"
	PersonPauses   Happening = "person pauses"
	PauseConfirmed Happening = "pause confirmed"
	PersonApproves Happening = "person approves"
	PersonUndoes   Happening = "person undoes"
	PersonDeploys  Happening = "person redeploys"

	PersonKeeps       Happening = "person keeps a zombie"
	PersonUses        Happening = "person uses a zombie"
	PersonUnmarks     Happening = "person unmarks a zombie"
	PersonDropsBackup Happening = "person deletes a backup"

	FaultFromStart   Happening = "lasting fault from the start"
	FaultInMidChange Happening = "lasting fault from the middle of a change"
	LastingDenial    Happening = "call under a lasting denial"
	LastingError     Happening = "call under a lasting server error"
	FaultForDays     Happening = "call under a fault over a day old"
	ReadDown         Happening = "read under a lasting fault"
	LedgerDown       Happening = "ledger call under a lasting fault"
	ExecutionsDown   Happening = "execution not started under a lasting fault"
	PageImpossible   Happening = "minute out of service in which no page could be sent"
	RefusedPutBack   Happening = "put-back refused"
	FailingMember    Happening = "new member that fails its checks"
	DeletionStuck    Happening = "deletion that fails after its backup"
)

// Happenings lists them all.
func Happenings() []Happening {
	return []Happening{
		Stop, Rollback, Fallback, Restoration, Withdrawal, SettledIntent, Page, Drain, Veto,
		CreditChange, VolumeChange, NewVersion, Refresh, ApprovedStop, LateRecovery,
		CrashBefore, CrashAfter, LostRequest, LostReply, Throttle, StaleRun, RefusedStart, FailedStart,
		DuplicateEvent, LateEvent, SameCase, OtherRunner, HistoryLost, HistoryDamaged,
		PersonStops, PersonStarts, PersonRetypes, PersonEnds, PersonUntags,
		PersonPauses, PauseConfirmed, PersonApproves, PersonUndoes, PersonDeploys,
		QuotaRequest, QuotaAdopted, QuotaAwaited,
		FileSystemChange, FileSystemLocked, FileSystemResolved,
		DatabaseStorageChange, DatabaseGrown, DatabaseClassChange, DatabaseWentBack, DatabasePaged, ReplicaWentFirst,
		StepDown, RightSize, PreWarm, Return, BudgetStop, BudgetStart, SpotDetached, SpotReplaced,
		Deleted, BackupExpired, PersonKeeps, PersonUses, PersonUnmarks, PersonDropsBackup,
		FaultFromStart, FaultInMidChange, LastingDenial, LastingError, FaultForDays,
		ReadDown, LedgerDown, ExecutionsDown,
		PageImpossible, RefusedPutBack, FailingMember, DeletionStuck,
		RepeatedPage, Cleared, DrainAmongPeers, LastTargetApproved,
		VersionDropped, Retry, BreakerTrip, Verified, VerifiedAfterEbb, RaiseAmongSiblings, ImageOfLiveVolume,
		TierSpends,
	}
}
