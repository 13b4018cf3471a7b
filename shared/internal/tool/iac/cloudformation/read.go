// Package cloudformation reads templates and cdk.out folders without credentials, and writes fixes back into
// templates.
package cloudformation

import (
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// Options are what a template does not say of its deployment.
type Options struct {
	// Region is that of every stack that names none.
	Region string
	// Parameters beat defaults. A key is NAME, STACK:NAME, or a pseudo parameter such as AWS::AccountId.
	Parameters map[string]string
	// Before is the path of the template or cdk.out folder that is deployed. Without it, everything is created.
	Before string
}

// Read reads a template in YAML or JSON, or a cdk.out folder. An address is a logical id, with STACK/ before it if
// several stacks have that id.
func Read(path string, opts Options) (iac.Deployment, error) {
	after, err := loadPath(path, opts)
	if err != nil {
		return iac.Deployment{}, err
	}
	return deployment(path, after, opts)
}

// ReadBytes is Read for a template that is in memory. The path names it, and locates its nested stacks.
func ReadBytes(path string, data []byte, opts Options) (iac.Deployment, error) {
	file, err := parseTemplate(path, data)
	if err != nil {
		return iac.Deployment{}, err
	}
	after := newLoader(opts.Parameters)
	after.load(file, environment{region: opts.Region}, nil)
	if after.err != nil {
		return iac.Deployment{}, after.err
	}
	return deployment(path, after, opts)
}

func loadPath(path string, opts Options) (*loader, error) {
	l := newLoader(opts.Parameters)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return l, l.loadAssembly(path, opts.Region)
	}
	file, err := l.open(path)
	if err != nil {
		return nil, err
	}
	l.load(file, environment{region: opts.Region}, nil)
	return l, l.err
}

func deployment(path string, after *loader, opts Options) (iac.Deployment, error) {
	if err := after.checkOverrides(path); err != nil {
		return iac.Deployment{}, err
	}
	before := newLoader(nil)
	if opts.Before != "" {
		var err error
		if before, err = loadPath(opts.Before, opts); err != nil {
			return iac.Deployment{}, fmt.Errorf("the earlier template: %w", err)
		}
		alignNames(before, after)
	}
	shared := sharedIDs(slices.Concat(before.stacks, after.stacks))
	return compare(describe(before, shared), describe(after, shared)), nil
}

// alignNames makes a template by itself and an assembly of one stack describe the same stack.
func alignNames(before, after *loader) {
	was, is := before.onlyStack(), after.onlyStack()
	if was == nil || is == nil || (was.name != "" && is.name != "") {
		return
	}
	unnamed, name := before, is.name
	if name == "" {
		unnamed, name = after, was.name
	}
	for _, s := range unnamed.stacks {
		s.name = path.Join(name, s.name)
	}
}

// onlyStack is the top-level stack, if there is just one.
func (l *loader) onlyStack() *stack {
	top := slices.DeleteFunc(slices.Clone(l.stacks), func(s *stack) bool { return s.parent != nil })
	if len(top) != 1 {
		return nil
	}
	return top[0]
}

// sharedIDs are the logical ids that several stacks have.
func sharedIDs(stacks []*stack) map[string]bool {
	owners, shared := map[string]string{}, map[string]bool{}
	for _, s := range stacks {
		for id := range s.byID {
			if owner, taken := owners[id]; taken && owner != s.name {
				shared[id] = true
			}
			owners[id] = s.name
		}
	}
	return shared
}

// compare works out what deploying after does to before.
func compare(before, after *description) iac.Deployment {
	result := iac.Deployment{Unknowns: after.unknowns, Assumptions: after.assumptions}
	clusters := maps.Clone(before.clusters)
	maps.Copy(clusters, after.clusters)
	for address := range clusters {
		if before.clusters[address] != after.clusters[address] {
			result.Unpriced++
		}
	}
	earlier := map[iac.Address]*described{}
	for _, r := range before.resources {
		earlier[r.Address] = r
	}
	changed := map[iac.Address]bool{}
	for _, r := range after.resources {
		if was := earlier[r.Address]; was != nil && was.Kind == r.Kind {
			delete(earlier, r.Address)
			r.Before, r.Action = was.After, action(was, r)
			changed[r.Address] = r.Action != iac.Keep
		}
		if r.Action == iac.CreateAndDelete && r.declaration.retained("UpdateReplacePolicy") {
			result.Unknowns = append(result.Unknowns, iac.Note{Address: r.Address,
				Reason: "its UpdateReplacePolicy keeps the old one, whose cost goes on and is not counted"})
		}
		result.Resources = append(result.Resources, r.Resource)
	}
	for _, r := range before.resources {
		if earlier[r.Address] == nil {
			continue
		}
		r.Before, r.Action = r.After, iac.Forget
		if !r.declaration.retained("DeletionPolicy") {
			r.After, r.Action = nil, iac.Delete
		}
		changed[r.Address] = true
		result.Resources = append(result.Resources, r.Resource)
	}
	for _, note := range before.unknowns {
		if changed[note.Address] && !after.noted[note] {
			note.Reason = "in the earlier template, " + note.Reason
			result.Unknowns = append(result.Unknowns, note)
		}
	}
	return result
}

func action(was, is *described) iac.Action {
	for _, name := range replacedBy[is.declaration.kind] {
		if was.declaration.properties().field(name).digest() != is.declaration.properties().field(name).digest() {
			return iac.CreateAndDelete
		}
	}
	if is.declaration.kind == instanceType && followedTemplate(was.declaration) != followedTemplate(is.declaration) {
		return iac.CreateAndDelete
	}
	if reflect.DeepEqual(was.After, is.After) {
		return iac.Keep
	}
	return iac.Update
}

// followedTemplate is the content of the launch template whose latest version an instance names.
func followedTemplate(instance *declaration) digest {
	version := instance.properties().at("LaunchTemplate.Version")
	if version.attribute != "LatestVersionNumber" {
		return digest{}
	}
	return version.target.properties().field("LaunchTemplateData").digest()
}

func (d *declaration) retained(policy string) bool {
	text := d.stack.evaluate(d.body.get(policy)).text()
	return text == "Retain" || text == "RetainExceptOnCreate"
}

// replacedBy lists, by type, the properties that CloudFormation cannot change in place.
var replacedBy = map[string][]string{
	instanceType: {
		"AvailabilityZone", "BlockDeviceMappings", "CpuOptions", "EnclaveOptions", "HibernationOptions",
		"HostResourceGroupArn", "ImageId", "Ipv6AddressCount", "Ipv6Addresses", "KeyName", "LaunchTemplate",
		"LicenseSpecifications", "NetworkInterfaces", "PlacementGroupName", "PrivateIpAddress", "SecurityGroups",
		"SubnetId",
	},
	groupType: {"AutoScalingGroupName", "InstanceId"},
	databaseType: {
		"CharacterSetName", "DBClusterIdentifier", "DBInstanceIdentifier", "DBName", "DBSubnetGroupName", "KmsKeyId",
		"MasterUsername", "SourceRegion", "StorageEncrypted", "Timezone",
	},
	fileSystemType: {"AvailabilityZoneName", "Encrypted", "KmsKeyId", "PerformanceMode"},
}
