package scenario

import (
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// Snapshot is an EBS snapshot. Its volume need not exist, and one with none is a copy.
type Snapshot struct {
	ID       resource.ID   `yaml:"id" json:"id"`
	Volume   resource.ID   `yaml:"volume" json:"volume,omitempty"`
	Size     resource.GiB  `yaml:"size_gib" json:"size_gib"`
	Age      Duration      `yaml:"age" json:"age"`
	Tags     resource.Tags `yaml:"tags" json:"tags"`
	Shared   bool          `yaml:"shared" json:"shared,omitempty"`
	Locked   bool          `yaml:"locked" json:"locked,omitempty"`
	Archived bool          `yaml:"archived" json:"archived,omitempty"`
}

// ImageState is an AMI's state.
type ImageState string

// The image states. Empty is available.
const (
	ImageAvailable ImageState = "available"
	ImageDisabled  ImageState = "disabled"
)

// Image is an AMI.
type Image struct {
	ID        resource.ID   `yaml:"id" json:"id"`
	Snapshots []resource.ID `yaml:"snapshots" json:"snapshots"`
	State     ImageState    `yaml:"state" json:"state"`
	Age       Duration      `yaml:"age" json:"age"`
	Tags      resource.Tags `yaml:"tags" json:"tags"`
	Shared    bool          `yaml:"shared" json:"shared,omitempty"`
	// Locked is deregistration protection, and Copy means that it came from another region.
	Locked bool `yaml:"locked" json:"locked,omitempty"`
	Copy   bool `yaml:"copy" json:"copy,omitempty"`
}

// Address is an Elastic IP.
type Address struct {
	ID         resource.ID   `yaml:"id" json:"id"`
	AttachedTo resource.ID   `yaml:"attached_to" json:"attached_to,omitempty"`
	Tags       resource.Tags `yaml:"tags" json:"tags"`
	// Locked gives it a reverse DNS record.
	Locked   bool   `yaml:"locked" json:"locked,omitempty"`
	Operator string `yaml:"operator" json:"operator,omitempty"`
	// BorderGroup is that of a Local Zone, or empty for the region's own.
	BorderGroup string `yaml:"border_group" json:"-"`
	// IP is the account's to choose.
	IP string `yaml:"-" json:"public_ip_address"`
}

// Interface is a network interface other than an instance's own.
type Interface struct {
	ID         resource.ID   `yaml:"id" json:"id"`
	AttachedTo resource.ID   `yaml:"attached_to" json:"attached_to,omitempty"`
	Tags       resource.Tags `yaml:"tags" json:"tags"`
	Operator   string        `yaml:"operator" json:"operator,omitempty"`
}

// NATGateway is a private NAT gateway.
type NATGateway struct {
	ID   resource.ID   `yaml:"id" json:"id"`
	Age  Duration      `yaml:"age" json:"age"`
	Tags resource.Tags `yaml:"tags" json:"tags"`
	// Traffic is when it carries any, written like a document's vetoes.
	Traffic []Span `yaml:"traffic" json:"-"`
}

// Referrer is a sort of thing that can name a resource.
type Referrer string

// The referrers.
const (
	ByTemplate      Referrer = "launch-template"
	ByConfiguration Referrer = "launch-configuration"
	ByParameter     Referrer = "parameter"
	ByRoute         Referrer = "route"
	ByRecord        Referrer = "dns-record"
)

var referable = map[Referrer][]resource.Kind{
	ByTemplate:      {resource.KindImage, resource.KindSnapshot, resource.KindInterface},
	ByConfiguration: {resource.KindImage, resource.KindSnapshot},
	ByParameter:     {resource.KindImage},
	ByRoute:         {resource.KindNATGateway, resource.KindInterface},
	ByRecord:        {resource.KindAddress, resource.KindInstance},
}

// Reference is something that names a resource from a time on.
type Reference struct {
	From Referrer    `yaml:"from"`
	To   resource.ID `yaml:"to"`
	At   Duration    `yaml:"at"`
}

// Stack is a CloudFormation stack, whose tags its resources get.
type Stack struct {
	Name string `yaml:"name"`
	// Status is empty for CREATE_COMPLETE.
	Status    string        `yaml:"status"`
	Resources []resource.ID `yaml:"resources"`
}

// RecycleRule is a Recycle Bin rule. With no Tags it covers the region, apart from what has one of Except.
type RecycleRule struct {
	Kind   resource.Kind `yaml:"kind"`
	Tags   resource.Tags `yaml:"tags"`
	Except resource.Tags `yaml:"except"`
	// Retention is zero for a week.
	Retention Duration `yaml:"retention"`
}

func (c *checker) estate(s *Scenario) {
	for i, nic := range s.Interfaces {
		at := item("interfaces", i)
		if c.declare(at, nic.ID, resource.KindInterface, nic.Tags, 0); nic.AttachedTo != "" {
			c.refer(at+".attached_to", nic.AttachedTo, 0, resource.KindInstance)
		}
	}
	for i, gateway := range s.NATGateways {
		c.declare(item("nat_gateways", i), gateway.ID, resource.KindNATGateway, gateway.Tags, 0)
	}
	for i := range s.Instances {
		if image := s.Instances[i].Image; image != "" {
			c.refer(item("instances", i)+".image", image, 0, resource.KindImage)
		}
	}
	for i, reference := range s.References {
		at := item("references", i)
		if reference.From == "" {
			c.fail(at+".from", "is missing; say what names it, such as %s", ByTemplate)
		}
		oneOf(c, at+".from", reference.From, ByTemplate, ByConfiguration, ByParameter, ByRoute, ByRecord)
		c.refer(at+".to", reference.To, 0, referable[reference.From]...)
	}
	var names []string
	for i, stack := range s.Stacks {
		at := item("stacks", i)
		c.name(at+".name", stack.Name, stackName(), &names)
		oneOf(c, at+".status", stack.Status, "CREATE_COMPLETE", "CREATE_FAILED", "ROLLBACK_COMPLETE", "ROLLBACK_FAILED",
			"UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_FAILED",
			"DELETE_IN_PROGRESS", "DELETE_FAILED", "DELETE_COMPLETE")
		for j, id := range stack.Resources {
			c.refer(item(at+".resources", j), id, 0, resource.KindInstance, resource.KindVolume, resource.KindSnapshot,
				resource.KindImage, resource.KindAddress, resource.KindInterface, resource.KindNATGateway)
		}
	}
	for i, rule := range s.RecycleBin {
		at := item("recycle_bin", i)
		switch retention := time.Duration(rule.Retention); {
		case rule.Kind != resource.KindSnapshot && rule.Kind != resource.KindImage:
			c.fail(at+".kind", "must be snapshot or image")
		case len(rule.Tags) > 0 && len(rule.Except) > 0:
			c.fail(at+".except", "is only for a rule on the whole region; remove it or tags")
		case retention < 0 || retention > 365*resource.Day || retention%resource.Day != 0:
			c.fail(at+".retention", "must be whole days, from 1d to 365d")
		}
	}
}
