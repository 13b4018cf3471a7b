package scenario

import (
	"regexp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/lazy"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

var (
	keyName         = lazy.Regexp(`^[\w/-]{1,250}$`)
	targetGroupName = lazy.Regexp(`^[a-zA-Z0-9-]{1,32}$`)
	documentName    = lazy.Regexp(`^[\w.-]{3,128}$`)
	stackName       = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9-]{0,127}$`)
	groupName       = lazy.Regexp(`^[^:]{1,255}$`)
)

// name checks a name against AWS's rule for it and against those that came before.
func (c *checker) name(at, name string, rule *regexp.Regexp, taken *[]string) {
	if !rule.MatchString(name) {
		c.fail(at, "%q is not a name that AWS would take; it must match %s", name, rule)
	}
	if slices.Contains(*taken, name) {
		c.fail(at, "%q is taken; choose another name", name)
	}
	*taken = append(*taken, name)
}

func (c *checker) services(s *Scenario) {
	keys, targetGroups, documents, groups := []string{ManagedKey}, []string{}, []string{}, []string{}
	for i, key := range s.Keys {
		c.name(item("keys", i)+".name", key.Name, keyName(), &keys)
	}
	for i, group := range s.TargetGroups {
		at := item("target_groups", i)
		c.name(at+".name", group.Name, targetGroupName(), &targetGroups)
		c.between(at+".port", float64(group.Port), 0, 65535)
		if group.Drain != nil && (*group.Drain < 0 || *group.Drain > Duration(time.Hour)) {
			c.fail(at+".drain", "must be at most 1h")
		}
		for j, id := range group.Targets {
			c.refer(item(at+".targets", j), id, 0, resource.KindInstance)
		}
	}
	for i, document := range s.Documents {
		at := item("documents", i)
		c.name(at+".name", document.Name, documentName(), &documents)
		for j, veto := range document.Vetoes {
			if veto.Until != 0 && veto.Until <= veto.From {
				c.fail(item(at+".vetoes", j)+".until", "must be later than from, which is %s", veto.From)
			}
		}
	}
	for i := range s.Groups {
		at := item("groups", i)
		c.name(at+".name", s.Groups[i].Name, groupName(), &groups)
		c.group(at, &s.Groups[i], s.Instances)
	}
}

// hardware checks what ties an instance to some types.
func (c *checker) hardware(at string, in *Instance, t resource.InstanceType) {
	oneOf(c, at+".tenancy", in.Tenancy, TenancyDefault, TenancyDedicated, TenancyHost)
	oneOf(c, at+".boot_mode", in.BootMode, t.BootModes...)
	c.between(at+".interfaces", float64(in.Interfaces), 0, float64(t.MaxInterfaces))
	c.patterns(at+".marketplace", in.Marketplace)
	c.patterns(at+".fails_health_checks_on", in.FailsHealthChecksOn)
	if len(in.Marketplace) > 0 && !in.Marketplace.Match(in.Type) {
		c.fail(at+".marketplace", "lists the types that the seller allows; add %s", in.Type)
	}
	cpu := in.CPUOptions
	fits := cpu.Cores >= 1 && cpu.Threads >= 1 && cpu.Threads <= 2 && cpu.VCPUs() <= t.VCPUs
	if cpu != (CPUOptions{}) && !fits {
		c.fail(at+".cpu_options", "needs cores, and threads_per_core of 1 or 2, for at most the %d vCPUs of %s",
			t.VCPUs, in.Type)
	}
}
