package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// WayBack is what is left to do for an instance that is out of service. Whoever takes the case over has to do all of
// it, or the instance runs with no traffic and nothing pages any more.
type WayBack struct {
	Region  string
	Stopped bool
	Drained []resource.Target
}

// Lines have one command each, apart from any that the page has already said.
func (w WayBack) Lines(id resource.ID, said string) []string {
	var groups, commands []string
	if w.Stopped {
		instance := fmt.Sprintf("--region %s --instance-ids %s", w.Region, id)
		commands = append(commands, "aws ec2 start-instances "+instance)
		if len(w.Drained) > 0 { // only a running instance can be registered
			commands = append(commands, "aws ec2 wait instance-running "+instance)
		}
	}
	for _, target := range w.Drained {
		groups = append(groups, target.GroupName())
		if command := RegisterCommand(w.Region, id, target); !strings.Contains(said, command) {
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 {
		return nil
	}
	lead := "To put it back by hand:"
	if len(groups) > 0 {
		lead = fmt.Sprintf("It is out of target group %s, and a take-over leaves it so. %s",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(groups))), " and "), lead)
	}
	return append([]string{lead}, commands...)
}

// RegisterCommand puts an instance back in a target group by hand.
func RegisterCommand(region string, id resource.ID, target resource.Target) string {
	return fmt.Sprintf("aws elbv2 register-targets --region %s --target-group-arn %s --targets Id=%s,Port=%d",
		region, target.Group, id, target.Port)
}
