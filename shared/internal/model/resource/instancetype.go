package resource

import "strings"

// TypeName is an instance type such as "t3.large".
type TypeName string

// Family is the part before the dot.
func (n TypeName) Family() string {
	for i := range len(n) { // the planner asks about every type, and strings.Cut is slower on names this short
		if n[i] == '.' {
			return string(n[:i])
		}
	}
	return string(n)
}

// Flex reports whether the type is of a Flex family, which has a CPU baseline but no credits.
func (n TypeName) Flex() bool { return strings.HasSuffix(n.Family(), "-flex") }

// Architecture is a processor architecture, as EC2 spells it.
type Architecture string

// The architectures of the common families.
const (
	X86 Architecture = "x86_64"
	Arm Architecture = "arm64"
)

// Support says whether a type can, or must, use a feature.
type Support string

// The degrees of support. Default is EBS optimization that is always on.
const (
	Unsupported Support = "unsupported"
	Supported   Support = "supported"
	Required    Support = "required"
	Default     Support = "default"
)

// Burst is a rate that can be held for ever and one that can be reached for a while. Both are zero when AWS
// publishes neither.
type Burst[T IOPS | MBps | Gbps] struct {
	Baseline T `json:"baseline"`
	Peak     T `json:"peak"`
}

// InstanceType is what DescribeInstanceTypes says of a type. It is cached in the ledger.
type InstanceType struct {
	Name            TypeName       `json:"name"`
	VCPUs           int            `json:"vcpus"`
	Cores           int            `json:"cores,omitempty"` // zero if it is not known
	Memory          MiB            `json:"memory_mib"`
	Architectures   []Architecture `json:"architectures"`
	Burstable       bool           `json:"burstable,omitempty"`
	Hypervisor      string         `json:"hypervisor,omitempty"` // xen or nitro; empty on bare metal
	Virtualizations []string       `json:"virtualizations"`
	BootModes       []string       `json:"boot_modes"`

	Network       Burst[Gbps] `json:"network_gbps"`
	EBSIOPS       Burst[IOPS] `json:"ebs_iops"`
	EBSThroughput Burst[MBps] `json:"ebs_mbps"`
	Weightings    []Weighting `json:"weightings,omitempty"`

	ENA           Support `json:"ena"`
	NVMe          Support `json:"nvme"`
	EBSOptimized  Support `json:"ebs_optimized"`
	ENAExpress    bool    `json:"ena_express,omitempty"`
	EFA           bool    `json:"efa,omitempty"`
	TPM           bool    `json:"tpm,omitempty"`
	Enclaves      bool    `json:"enclaves,omitempty"`
	Hibernation   bool    `json:"hibernation,omitempty"`
	InstanceStore bool    `json:"instance_store,omitempty"`
	Accelerated   bool    `json:"accelerated,omitempty"` // a GPU, FPGA, media or inference chip

	MaxInterfaces         int `json:"max_interfaces"`
	AddressesPerInterface int `json:"addresses_per_interface"`
	MaxVolumes            int `json:"max_volumes"`
	// SharedAttachments means that network interfaces count against MaxVolumes.
	SharedAttachments bool                `json:"shared_attachments,omitempty"`
	Placements        []PlacementStrategy `json:"placements"`
}

// Xen reports whether the type predates the Nitro system.
func (t InstanceType) Xen() bool { return t.Hypervisor == "xen" }

// Metal reports whether the type is bare metal.
func (t InstanceType) Metal() bool { return t.Hypervisor == "" }
