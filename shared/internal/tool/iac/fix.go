package iac

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// Fix is what burstguard has changed on one resource and is still in place: the net effect of its cases.
type Fix struct {
	Resource resource.ID
	// Cases are the ids of the cases, oldest first.
	Cases         []string
	Before, After resource.Config
	// Between are the configurations that it had on the way.
	Between []resource.Config
	// Tags are the resource's at the last change. CloudFormation's name its stack and its logical id.
	Tags resource.Tags
	// Instance is the one that a volume is attached to, and Device where, if the cases say.
	Instance resource.ID
	Device   string
	// InstanceTags are CloudFormation's on that instance.
	InstanceTags resource.Tags
}

// Splice replaces the bytes from Start up to End of a file. It inserts when the two are equal.
type Splice struct {
	File       string
	Start, End int
	Text       string
}

// Patch is how fixes are written into the source.
type Patch struct {
	Splices []Splice
	// Refusals are the fixes, or parts of one, that cannot be written safely.
	Refusals []Refusal
	// Reminders are what a person must do as well, such as overriding a stack's parameter.
	Reminders []Note
}

// Refusal says why a fix was not written, and what to do instead.
type Refusal struct {
	Resource resource.ID
	Address  Address
	Source   Location
	Reason   string
	Instead  string
	// Elsewhere means that the fix belongs to a tool of which there is no source here.
	Elsewhere bool
}
