package terraform

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

const keyPattern = `(\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`

var (
	lastModule = regexp.MustCompile(`^(?:(.*)\.)?module\.([^.\[]+)` + keyPattern + `$`)
	// reference splits as aws_instance, web, [0] and id; or as module, app, ["a"] and an output.
	reference  = regexp.MustCompile(`^([^.\[]+)\.([^.\[]+)` + keyPattern + `(?:\.([^.\[]+))?`)
	regionName = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+`)
)

// scope is one instance of a module.
type scope struct {
	path, key string
	parent    *scope
	call      *tfjson.ModuleCall
	// code is nil if the file has no configuration for it.
	code      *tfjson.ConfigModule
	resources map[string]*tfjson.ConfigResource
}

func (r *reader) scope(path string) *scope {
	if s := r.scopes[path]; s != nil {
		return s
	}
	s := &scope{path: path, resources: map[string]*tfjson.ConfigResource{}}
	r.scopes[path] = s
	if path == "" {
		s.code = r.doc.Configuration.RootModule
	} else if parts := lastModule.FindStringSubmatch(path); parts != nil {
		s.parent, s.key = r.scope(parts[1]), parts[3]
		if s.parent.code != nil && s.parent.code.ModuleCalls[parts[2]] != nil {
			s.call = s.parent.code.ModuleCalls[parts[2]]
			s.code = s.call.Module
		}
	}
	if s.code != nil {
		for _, code := range s.code.Resources {
			if code != nil && code.Mode != tfjson.DataResourceMode {
				s.resources[code.Type+"."+code.Name] = code
			}
		}
	}
	return s
}

func (r *reader) codeOf(module string, id identity) *tfjson.ConfigResource {
	return r.scope(module).resources[id.Type+"."+id.Name]
}

// linked finds the resource of a type that one of a block's attributes names, by its value or else by its references.
func (r *reader) linked(from *object, b block, resourceType string, attributes ...string) *object {
	for _, attribute := range attributes {
		if o := r.byLiveName[liveName{resourceType, b.text(attribute)}]; o != nil {
			return o
		}
	}
	s := search{reader: r, from: from, resourceType: resourceType, seen: map[visit]bool{}}
	for _, attribute := range attributes {
		if o := s.follow(r.scope(from.module), b.references(attribute), from.forEach()); o != nil {
			return o
		}
	}
	return nil
}

func (o *object) forEach() *tfjson.Expression {
	if o.code == nil {
		return nil
	}
	return o.code.ForEachExpression
}

// search follows references through variables and outputs.
type search struct {
	*reader
	from         *object
	resourceType string
	// seen ends a cycle.
	seen map[visit]bool
}

type visit struct{ module, reference string }

func (s search) follow(in *scope, references []string, forEach *tfjson.Expression) *object {
	for _, text := range references {
		parts := reference.FindStringSubmatch(text)
		if parts == nil || s.seen[visit{in.path, text}] {
			continue
		}
		s.seen[visit{in.path, text}] = true
		var found *object
		switch head, name, key, output := parts[1], parts[2], parts[3], parts[4]; {
		case head == s.resourceType:
			found = s.instanceOf(within(in.path, head+"."+name), key)
		case head == "each":
			found = s.follow(in, referencesOf(forEach), nil)
		case head == "var" && in.call != nil:
			found = s.follow(in.parent, referencesOf(in.call.Expressions[name]), in.call.ForEachExpression)
		case head == "module":
			found = s.throughOutputs(within(in.path, "module."+name), key, output)
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// ownKeys are the guesses at an index that a reference leaves out, as it does count.index.
func (s search) ownKeys() []string {
	keys := []string{s.from.key()}
	for in := s.scope(s.from.module); in != nil; in = in.parent {
		keys = append(keys, in.key)
	}
	return keys
}

func (s search) instanceOf(unkeyed, key string) *object {
	if key != "" {
		return s.byAddress[unkeyed+key]
	}
	if all := s.byBlock[unkeyed]; len(all) == 1 {
		return all[0]
	}
	for _, own := range s.ownKeys() {
		if o := s.byAddress[unkeyed+own]; o != nil {
			s.assume(s.from.address, "it is paired with the "+s.resourceType+" of the same index")
			return o
		}
	}
	return nil
}

func (s search) throughOutputs(module, key, output string) *object {
	keys := []string{key}
	if key == "" {
		keys = append(keys, s.ownKeys()...)
	}
	for _, key := range keys {
		child := s.scope(module + key)
		if child.code == nil {
			return nil
		}
		for _, name := range slices.Sorted(maps.Keys(child.code.Outputs)) {
			if code := child.code.Outputs[name]; code != nil && (output == "" || output == name) {
				if o := s.follow(child, referencesOf(code.Expression), nil); o != nil {
					return o
				}
			}
		}
	}
	return nil
}

// region is empty if the file does not say.
func (r *reader) region(o *object) string {
	for _, b := range []block{o.after, o.before} {
		if parts := strings.Split(b.text("arn"), ":"); len(parts) > 3 && regionName.MatchString(parts[3]) {
			return regionName.FindString(parts[3])
		}
		if region := regionName.FindString(b.text("region")); region != "" {
			return region
		}
	}
	if region := regionName.FindString(r.providerRegion(o)); region != "" {
		return region
	}
	return regionName.FindString(o.after.text("availability_zone"))
}

func (r *reader) providerRegion(o *object) string {
	if o.code == nil {
		return ""
	}
	providers := r.doc.Configuration.ProviderConfigs
	provider := providers[o.code.ProviderConfigKey]
	if provider == nil || provider.Expressions["region"] == nil {
		// Older plans name a provider that a module inherits. Which one is certain only if there is no other.
		for key, other := range providers {
			if other != nil && other.Name == "aws" && key != "aws" && other.Expressions["region"] != nil {
				return ""
			}
		}
		provider = providers["aws"]
	}
	if provider == nil {
		return ""
	}
	e := provider.Expressions["region"]
	if e == nil || e.ExpressionData == nil {
		return ""
	}
	region, _ := e.ConstantValue.(string)
	if len(e.References) == 1 && provider.ModuleAddress == "" {
		// A variable that is not a string names no region.
		_ = json.Unmarshal(r.doc.Variables[strings.TrimPrefix(e.References[0], "var.")].Value, &region)
	}
	return region
}
