package account

import (
	"cmp"
	"slices"
	"time"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

const (
	stopTakes  = 75 * time.Second
	startTakes = 60 * time.Second
	checksTake = 2 * time.Minute
	// typeReportLag is how long the old type is still reported.
	typeReportLag = 5 * time.Second
	// healthCheckLag is how long Auto Scaling takes to find a member unhealthy.
	healthCheckLag  = 2 * time.Minute
	creditRetention = 7 * resource.Day

	reasonUserStop = "Client.UserInitiatedShutdown"
	reasonInternal = "Client.InternalError"
)

func (a *Account) setState(in *instance, state resource.RunState) {
	in.state, in.stateSince = state, a.now
	a.saveForStaleReads(in.id, a.now)
	a.emitStateChange(in)
}

// finishAfter runs finish after a wait, unless the instance's state has changed meanwhile.
func (a *Account) finishAfter(in *instance, wait time.Duration, finish func()) {
	state, since := in.state, in.stateSince
	a.After(wait, func() {
		if in.state == state && in.stateSince.Equal(since) {
			finish()
		}
	})
}

func (in *instance) whyNotStop() error {
	switch {
	case in.spec.InstanceStoreRoot:
		return refuse(codeUnsupported,
			"The instance '%s' does not have an 'ebs' root device type and cannot be stopped.", in.id)
	case in.spec.Spot:
		return refuse(codeUnsupported,
			"You can't stop the Spot Instance '%s' because it is associated with a one-time Spot Instance request.",
			in.id)
	case in.spec.StopProtection:
		return refuse("OperationNotPermitted",
			"The instance '%s' may not be stopped. Modify its 'disableApiStop' instance attribute and try again.",
			in.id)
	case in.state == resource.Pending || in.state.Gone():
		return refuse(codeInstanceState, "This instance '%s' is not in a state from which it can be stopped.", in.id)
	}
	return whyManaged(in.id, in.spec.Operator)
}

// stop does nothing to an instance that is already stopping or stopped.
func (a *Account) stop(in *instance) {
	if in.state != resource.Running {
		return
	}
	in.usage.stops++
	in.stateReason = reasonUserStop
	in.bill(in.cpu.Stop())
	a.setState(in, resource.Stopping)
	a.finishAfter(in, stopTakes, func() {
		in.dropAddress()
		a.setState(in, resource.Stopped)
	})
	if in.spec.Group != "" {
		a.After(healthCheckLag, func() { a.terminate(in) })
	}
}

func (in *instance) dropAddress() {
	if !in.elasticIP {
		in.publicIP = ""
	}
}

func (a *Account) whyNotStart(in *instance) error {
	switch strategy := a.strategyOf(in.placement); {
	case in.state == resource.Running || in.state == resource.Pending:
		return nil
	case in.state != resource.Stopped:
		return refuse(codeInstanceState, "The instance '%s' is not in a state from which it can be started.", in.id)
	case in.kind.ENA == resource.Required && !in.ena:
		return refuse(codeInvalidCombination,
			"Enhanced networking with the Elastic Network Adapter (ENA) is required for the '%s' instance type.",
			in.kind.Name)
	case in.kind.EBSOptimized == resource.Unsupported && in.ebsOptimized:
		return refuse(codeInvalidCombination,
			"EBS-optimized instances are not supported for your requested configuration.")
	case strategy != "" && !slices.Contains(in.kind.Placements, strategy):
		return refuse(codeInvalidCombination, "%s placement groups are not supported by the '%s' instance type.",
			strategy, in.kind.Name)
	case a.scenario.NotOffered.Match(in.kind.Name):
		return refuse("Unsupported",
			"Your requested instance type (%s) is not supported in your requested Availability Zone (%s).",
			in.kind.Name, Zone)
	case in.spec.Spot:
		return in.whyNotFit()
	}
	return cmp.Or(in.whyNotFit(), a.whyNoVCPUs(in.kind))
}

// boot starts a stopped instance. With a reason to fail, or if it cannot run on its type, it falls back to stopped.
func (a *Account) boot(in *instance, failure string) {
	if in.state != resource.Stopped {
		return
	}
	switch {
	case !slices.Contains(in.kind.Architectures, in.architecture()) || in.hasDisabledKey():
		failure = reasonInternal
	case in.attachments() > in.kind.MaxVolumes:
		failure = "Client.VolumeLimitExceeded"
	}
	if a.now.Sub(in.stateSince) > creditRetention {
		in.cpu.SetBalance(0)
	}
	in.stateReason, in.launchedAt = "", a.now
	a.setState(in, resource.Pending)
	a.finishAfter(in, startTakes, func() {
		in.stateReason = failure
		if failure != "" {
			a.setState(in, resource.Stopped)
			return
		}
		if in.spec.PublicIP && !in.elasticIP && in.interfaces() == 1 {
			in.publicIP = a.newAddress()
		}
		in.cpu.Start()
		in.series.shaped = [4]float64{}
		a.setState(in, resource.Running)
	})
}

func (in *instance) attachments() int {
	if in.kind.SharedAttachments {
		return len(in.volumes) + in.interfaces()
	}
	return len(in.volumes)
}

// impaired reports whether the operating system fails to come up on the instance's type.
func (in *instance) impaired() bool {
	return in.spec.FailsStatusChecksOn.Match(in.kind.Name) || !slices.Contains(in.kind.BootModes, in.bootMode())
}

func (a *Account) terminate(in *instance) {
	if in.state.Gone() {
		return
	}
	in.stateReason = reasonUserStop
	in.bill(in.cpu.Stop())
	in.registrations = nil
	if in.group != nil {
		a.recordActivity(in.group, a.now, "Terminating EC2 instance: "+string(in.id), nil)
	}
	a.setState(in, resource.ShuttingDown)
	a.finishAfter(in, stopTakes, func() {
		for _, v := range slices.Clone(in.volumes) {
			v.deleted = v.deletesWithHost()
			v.detach()
			a.saveForStaleReads(v.id, a.now)
		}
		in.publicIP, in.elasticIP = "", false
		a.setState(in, resource.Terminated)
	})
}

// setType takes any type that exists: whether the instance can run on it shows only at the next start.
func (a *Account) setType(in *instance, name resource.TypeName) error {
	kind, known := a.market.Find(name)
	switch {
	case !known:
		return refuse("InvalidInstanceAttributeValue", "The instanceType '%s' is not valid.", name)
	case in.spec.Spot:
		return refuse(codeUnsupported, "The instance type of the Spot Instance '%s' cannot be changed.", in.id)
	case name != in.kind.Name:
		in.formerType, in.formerUntil = a.reportedType(in), a.now.Add(typeReportLag)
		a.applyType(in, kind)
		a.saveForStaleReads(in.id, a.now)
	}
	return nil
}

func (a *Account) reportedType(in *instance) resource.TypeName {
	if a.now.Before(in.formerUntil) {
		return in.formerType
	}
	return in.kind.Name
}
