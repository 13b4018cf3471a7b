// Package iac describes a deployment of infrastructure as code in the terms that `check` and `patch` share, whether it
// was read from Terraform or from CloudFormation.
package iac

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// Address names a resource in its code: a Terraform address, or a CloudFormation logical id.
type Address string

// Location is a place in the source. The zero value means that the source is not at hand.
type Location struct {
	File string
	Line int
}

// Action is what a deployment does to a resource.
type Action string

// The actions. A resource that Terraform forgets keeps running.
const (
	Keep            Action = "keep"
	Create          Action = "create"
	Update          Action = "update"
	Delete          Action = "delete"
	Forget          Action = "forget"
	DeleteAndCreate Action = "delete-and-create"
	CreateAndDelete Action = "create-and-delete"
)

// Deployment is all that one plan, state, template or cdk.out folder says of the kinds that burstguard knows.
type Deployment struct {
	Resources []Resource
	// IsState means that the file describes what exists, and no change.
	IsState bool
	// Unpriced counts the changes to what costs money and is not among the Resources.
	Unpriced int
	// Unknowns are the values and the parts that the file does not settle.
	Unknowns []Note
	// Assumptions are the defaults that were filled in.
	Assumptions []Note
}

// Note says something of one address. It never holds the value of an unrelated property, which may be a secret.
type Note struct {
	Address Address
	Reason  string
}

// Resource is one instance, volume, group, database or file system.
type Resource struct {
	Address Address
	Kind    resource.Kind
	Action  Action
	// ID is empty until the resource is deployed, and in a template.
	ID resource.ID
	// Stack is set only in a cdk.out folder.
	Stack string
	// Region is empty if the file does not say.
	Region string
	// Before is nil for what is created, and After for what is deleted.
	Before, After *Properties
	// Source is the block that declares the resource.
	Source Location
	// Silenced holds, by the name of a rule, the reason that the source gives for ignoring it here.
	Silenced map[string]string
}

// Properties are those that decide a resource's limits and price. One that is unknown is zero, and has a Note.
type Properties struct {
	// Config of a group is that of its members.
	resource.Config
	Tags resource.Tags
	// AttachedTo is the instance of a volume.
	AttachedTo Address
	// RootUnknown means that an instance, or a group's member, has a root volume that only the AMI describes.
	RootUnknown bool
	Spot        bool
	Dedicated   bool
	Group       Group
	Database    Database
}

// Group is the size of an Auto Scaling group, in units of capacity, and what it launches.
type Group struct {
	Min, Desired, Max int
	// Overrides are the types of a mixed instances policy, which replace the template's.
	Overrides []WeightedType
	// Volumes are those of each member, with their devices.
	Volumes []resource.Config
	// Template is the launch template or configuration, and TemplateID its id once it is deployed.
	Template   Address
	TemplateID resource.ID
}

// WeightedType is an instance type, and the units of a group's capacity that one such instance counts for.
type WeightedType struct {
	Type   resource.TypeName
	Weight int
}

// Database is what prices a database beside its class and storage.
type Database struct {
	Engine  string
	MultiAZ bool
	// InCluster means that the storage is the cluster's.
	InCluster bool
}

// BadCreditMode reports whether a deployment names a credit mode that EC2 would refuse.
func BadCreditMode(mode resource.CreditMode) bool {
	return mode != "" && mode != resource.Standard && mode != resource.Unlimited
}
