package scenario

import "github.com/burstguard/burstguard/shared/internal/model/resource"

// Types are the instance types that the scenario's instances and databases have, or that its timeline gives them.
func (s *Scenario) Types() []resource.TypeName {
	var names []resource.TypeName
	for i := range s.Instances {
		names = append(names, s.Instances[i].Type)
	}
	for i := range s.Databases {
		if !s.Databases[i].Unlisted {
			names = append(names, s.Databases[i].Class.InstanceType())
		}
	}
	for i := range s.Timeline {
		switch e := &s.Timeline[i]; {
		case e.Launch != nil:
			names = append(names, e.Launch.Type)
		case e.SetType != "":
			names = append(names, resource.TypeName(e.To))
		}
	}
	return names
}
