package guard

import (
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/resource"
)

// Owner is a controller that replaces whatever differs from its own description of a resource.
type Owner struct {
	Name string
	// TypeAdvice and VolumeAdvice say, in the owner's terms, where to make a change.
	TypeAdvice, VolumeAdvice string
	tags                     []string
}

// owners go from the most specific: Karpenter's nodes carry EKS's tags too, and Batch's carry those of ECS.
var owners = []Owner{
	{
		"Karpenter", "set node.kubernetes.io/instance-type in its NodePool's requirements", "set blockDeviceMappings in its EC2NodeClass",
		[]string{"karpenter.sh/nodepool", "karpenter.sh/nodeclaim", "karpenter.sh/provisioner-name"},
	},
	{
		"the EBS CSI driver", "", "give the PersistentVolumeClaim a VolumeAttributesClass with these parameters",
		[]string{"kubernetes.io/created-for/pv/name", "CSIVolumeName", "ebs.csi.aws.com/cluster"},
	},
	{
		"EKS", "create a node group with that instance type and drain the old one", "set the block device in the node group's launch template",
		[]string{"eks:cluster-name", "eks:nodegroup-name", "eks:eks-cluster-name", "aws:eks:cluster-name", "kubernetes.io/cluster/"},
	},
	{
		"AWS Batch", "set instanceTypes in its compute environment", "set the block device in the compute environment's launch template",
		[]string{"AWSBatchServiceTag", "aws:batch:compute-environment"},
	},
	{
		"ECS", "give its capacity provider a group with that instance type", "set the block device in the capacity provider's launch template",
		[]string{"AmazonECSManaged", "aws:ecs:clusterName"},
	},
	{
		"EMR", "add an instance group or fleet with that type", "set EbsConfiguration on the instance group",
		[]string{"aws:elasticmapreduce:job-flow-id"},
	},
	{
		"Elastic Beanstalk", "set InstanceTypes in the environment's aws:ec2:instances options", "set the RootVolume options of the environment",
		[]string{"elasticbeanstalk:environment-id"},
	},
	{
		"an EC2 Fleet", "change the instance type in the fleet's overrides", "set the block device in the fleet's launch template",
		[]string{"aws:ec2:fleet-id", "aws:ec2spot:fleet-request-id"},
	},
}

// OwnerOf recognises a controller from its tags. A tag that ends in a slash is a prefix.
func OwnerOf(tags resource.Tags) (Owner, bool) {
	for _, owner := range owners {
		for key := range tags {
			if slices.ContainsFunc(owner.tags, func(tag string) bool {
				return key == tag || (strings.HasSuffix(tag, "/") && strings.HasPrefix(key, tag))
			}) {
				return owner, true
			}
		}
	}
	return Owner{}, false
}
