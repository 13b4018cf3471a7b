package ec2

import (
	"cmp"

	"github.com/burstguard/burstguard/shared/internal/decide/guard"
	"github.com/burstguard/burstguard/shared/internal/model/casefile"
)

// LicenceRule names the guard on a licence that the customer brings.
const LicenceRule casefile.Rule = "licence"

// OwnLicence reports whether the instance runs under a licence that is not on AWS's bill.
func (i *InstanceFacts) OwnLicence() bool { return i.Platform.OwnLicence() || i.LicenceTracked }

// CheckLicence asks before such an instance gets more cores or vCPUs, since no price here shows what they cost.
func (i *InstanceFacts) CheckLicence(f guard.Facts) casefile.Verdict {
	if !i.OwnLicence() {
		return guard.Pass
	}
	from := i.Types[i.Type]
	for _, target := range f.Case.Plan.Targets() {
		to := i.Types[target.Config.Type]
		switch {
		case to.Name == from.Name:
		case to.VCPUs > cmp.Or(i.VCPUs, from.VCPUs):
			return f.Ask("it runs under your own licence, which may not cover the %d vCPUs of %s", to.VCPUs, to.Name)
		case from.Cores > 0 && to.Cores > from.Cores:
			return f.Ask("it runs under your own licence, which may not cover the %d cores of %s", to.Cores, to.Name)
		}
	}
	return guard.Pass
}
