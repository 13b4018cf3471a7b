package cloudformation

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/internal/tool/iac"
)

// The tags that CloudFormation puts on what it creates.
const (
	stackNameTag = "aws:cloudformation:stack-name"
	stackIDTag   = "aws:cloudformation:stack-id"
	logicalIDTag = "aws:cloudformation:logical-id"
)

var (
	templateExtensions = []string{".yaml", ".yml", ".json", ".template", ".cfn"}
	// declaredAs lists the types whose logical id a kind of resource may carry.
	declaredAs = map[resource.Kind][]string{
		resource.KindInstance:   {instanceType, groupType},
		resource.KindVolume:     {volumeType, instanceType, groupType},
		resource.KindGroup:      {groupType},
		resource.KindDatabase:   {databaseType},
		resource.KindFileSystem: {fileSystemType},
	}
)

// sources are the templates and assemblies under a folder.
type sources struct {
	dir        string
	files      map[string]*document
	templates  []*document
	assemblies []string
	// broken holds the files that look like templates, and cannot be read.
	broken []brokenFile
	// byRegion holds the stacks as evaluated for each region that a fix is in.
	byRegion map[string][]*stack
}

type brokenFile struct {
	data []byte
	err  error
}

func findSources(dir string) (*sources, error) {
	found := &sources{dir: dir, files: map[string]*document{}, byRegion: map[string][]*stack{}}
	// The separator makes the walk enter a folder that is a symbolic link.
	top := filepath.Clean(dir) + string(filepath.Separator)
	err := filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != top && (entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return filepath.SkipDir
		case entry.IsDir() && IsAssembly(name):
			found.assemblies = append(found.assemblies, name)
			return filepath.SkipDir
		case entry.Type().IsRegular() && slices.Contains(templateExtensions, strings.ToLower(filepath.Ext(name))):
			found.addFile(name)
		}
		return nil
	})
	return found, err
}

func (src *sources) addFile(name string) {
	data, err := readFile(name)
	if err != nil || !IsTemplate(data) {
		return
	}
	file, err := parseTemplate(name, data)
	if err != nil {
		src.broken = append(src.broken, brokenFile{data, err})
		return
	}
	src.files[name], src.templates = file, append(src.templates, file)
}

// stacks evaluates the sources. A template that another nests counts only as that nested stack.
func (src *sources) stacks(region string) ([]*stack, error) {
	if stacks, done := src.byRegion[region]; done {
		return stacks, nil
	}
	var stacks []*stack
	for _, dir := range src.assemblies {
		l := newLoader(nil)
		if err := l.loadAssembly(dir, region); err != nil {
			return nil, err
		}
		stacks = append(stacks, l.stacks...)
	}
	for _, file := range src.templates {
		l := newLoader(nil)
		l.files = src.files
		l.load(file, environment{region: region}, nil)
		if l.err != nil {
			src.broken = append(src.broken, brokenFile{file.data, l.err})
			continue
		}
		stacks = append(stacks, l.stacks...)
	}
	nested := map[*document]bool{}
	for _, s := range stacks {
		nested[s.file] = nested[s.file] || s.parent != nil
	}
	stacks = slices.DeleteFunc(stacks, func(s *stack) bool { return nested[s.loader.stacks[0].file] })
	src.byRegion[region] = stacks
	return stacks, nil
}

// stackOf is the name and the region of the stack that tags speak of.
func stackOf(tags resource.Tags) (name, region string) {
	name = tags[stackNameTag]
	// arn:aws:cloudformation:REGION:ACCOUNT:stack/NAME/UUID
	if arn := strings.Split(tags[stackIDTag], ":"); len(arn) == 6 {
		region = arn[3]
		if parts := strings.Split(arn[5], "/"); name == "" && len(parts) > 1 {
			name = parts[1]
		}
	}
	return name, region
}

// candidates are the declarations that the fixed resource may come from.
func (src *sources) candidates(fix iac.Fix) ([]*declaration, error) {
	id := fix.Tags[logicalIDTag]
	stackName, region := stackOf(fix.Tags)
	stacks, err := src.stacks(region)
	if err != nil {
		return nil, err
	}
	var found []*declaration
	for _, s := range stacks {
		if s.parent == nil && s.deployedAs != "" && stackName != "" && s.deployedAs != stackName {
			continue // an assembly names its stacks
		}
		if d := s.byID[id]; d != nil && slices.Contains(declaredAs[fix.Resource.Kind()], d.kind) {
			found = append(found, d)
		}
		if id == "" && fix.Resource.Kind() == resource.KindVolume {
			found = append(found, s.mappersOf(fix)...)
		}
	}
	for _, file := range src.broken {
		if id != "" && len(found) == 0 && bytes.Contains(file.data, []byte(id)) {
			return nil, file.err
		}
	}
	for _, matches := range []func(*declaration) bool{
		func(d *declaration) bool { return d.stack.mayBeNamed(stackName) },
		func(d *declaration) bool { return d.isNamed(fix) },
	} {
		narrowed := slices.DeleteFunc(slices.Clone(found), func(d *declaration) bool { return !matches(d) })
		if len(narrowed) > 0 {
			found = narrowed
		}
	}
	return found, nil
}

// mappersOf are the instances, or for a member's volume the groups, whose mappings describe a volume's device.
func (s *stack) mappersOf(fix iac.Fix) []*declaration {
	kind := instanceType
	if fix.Tags[resource.GroupTag] != "" {
		kind = groupType
	}
	var found []*declaration
	for _, d := range s.declarations {
		if d.kind == kind && d.mappingAt(fix.Device).node != nil {
			found = append(found, d)
		}
	}
	return found
}

// declarersOf leads from an instance or a group to what declares its volume at a device: itself, a volume of the
// template, or nothing. Any other declaration stands for itself.
func (d *declaration) declarersOf(device string) []*declaration {
	if d.kind == volumeType || device == "" || d.mappingAt(device).node != nil {
		return []*declaration{d}
	}
	all := describe(newLoader(nil), nil)
	for volume, at := range all.findAttachments(d.stack.declarations) {
		if all.attachedTo[volume] == d && at.text() == device && !volume.disabled() {
			return []*declaration{volume}
		}
	}
	if d.kind == groupType || slices.Contains(rootDevices, device) {
		return []*declaration{d}
	}
	return nil
}

// mappingAt is the block device mapping of an instance or a group, its own or its launch template's.
func (d *declaration) mappingAt(device string) value {
	items := d.properties().field("BlockDeviceMappings").list()
	if template := launchTemplate(groupSpecification(d.properties())); template != nil {
		items = append(items, template.properties().at("LaunchTemplateData.BlockDeviceMappings").list()...)
	}
	for _, item := range items {
		if device != "" && item.field("DeviceName").text() == device {
			return item
		}
	}
	return value{}
}

// mayBeNamed reports whether the stack's name, or else its file's, is that of a deployed stack.
func (s *stack) mayBeNamed(name string) bool {
	switch {
	case s.parent != nil:
		// CloudFormation names a nested stack PARENT-LOGICALID-SUFFIX.
		at := strings.LastIndex(name, "-"+path.Base(s.name)+"-")
		return at >= 0 && (s.parent.mayBeNamed(name[:at]) || s.parent.deployedAs == "")
	case s.deployedAs != "":
		return s.deployedAs == name
	}
	base, _, _ := strings.Cut(filepath.Base(s.file.path), ".")
	return strings.EqualFold(base, name) || strings.EqualFold(filepath.Base(filepath.Dir(s.file.path)), name)
}

// isNamed reports whether the declaration gives the fixed resource's identifier, or its Name tag.
func (d *declaration) isNamed(fix iac.Fix) bool {
	own := d.properties()
	if resource.DatabaseID(own.field("DBInstanceIdentifier").text()) == fix.Resource ||
		resource.GroupID(own.field("AutoScalingGroupName").text()) == fix.Resource {
		return true
	}
	return fix.Tags["Name"] != "" && slices.ContainsFunc(own.field("Tags").list(), func(tag value) bool {
		return tag.field("Key").text() == "Name" && tag.field("Value").text() == fix.Tags["Name"]
	})
}

// generated reports whether CDK wrote the template.
func (d *declaration) generated() bool {
	s := d.stack
	return s.constructs != nil || d.construct() != "" || s.byID["CDKMetadata"] != nil ||
		s.parameters["BootstrapVersion"] != nil
}

// place names a declaration for people.
func (src *sources) place(d *declaration) string {
	at := d.key.location()
	return fmt.Sprintf("%s (%s:%d)", path.Join(d.stack.name, d.id), src.relative(at.File), at.Line)
}

// relative is the path of a file from the folder.
func (src *sources) relative(file string) string {
	if relative, err := filepath.Rel(src.dir, file); err == nil && file != "" {
		return filepath.ToSlash(relative)
	}
	return file
}
