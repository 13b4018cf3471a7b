package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/burstguard/burstguard/shared/internal/model/casefile"
	"github.com/burstguard/burstguard/shared/internal/model/commitment"
	"github.com/burstguard/burstguard/shared/internal/model/resource"
	"github.com/burstguard/burstguard/shared/settings"
)

// unfilledCPU is the headroom of a CPU that is just not full. A fix asks for no more, so nor does a second plan of it.
const unfilledCPU = 1.05

// Quoted is a standalone resource that commitments can cover.
type Quoted interface {
	Cover() *commitment.Quote
}

// Cover is the subject's quote, once its prices are loaded.
func (in Input) Cover() *commitment.Quote {
	if quoted, covered := in.Standalone.(Quoted); covered {
		return quoted.Cover()
	}
	return in.Prices.Cover
}

// BilledType is the subject's type or class.
func (in Input) BilledType() resource.TypeName {
	if in.Instance != nil {
		return in.Instance.Type
	}
	return casefile.Option{Config: in.Config(in.Subject)}.BilledType()
}

// afterCommitment plans a change again once the commitment that it leaned on has stopped paying. The load need not
// have gone, so there is nothing to wait for, and the new type has to carry all of it.
func (in Input) afterCommitment(id resource.ID, record *casefile.Record) (Reduction, bool) {
	present, q := in.BilledType(), in.Cover()
	change, leans := record.Leans(present)
	if !leans || change.Leaning.Needs == (casefile.Size{}) || (q != nil && q.Unknown != "") {
		return Reduction{}, false
	}
	if change.Leaning.LostUSD(q.Covered(present)) == 0 || !in.InUse() || in.Use(id).Covered() == 0 {
		return Reduction{}, false
	}
	in.coverGone = true
	p, found := in.rightSized(id, resource.Config{})
	if !found {
		return Reduction{}, false
	}
	p.Summary += "; " + whyCoverGone(present)
	purpose := settings.StepDown
	if change.Action == settings.RightSize {
		purpose = settings.RightSize
	}
	return Reduction{purpose, Result{Plan: p, Ready: true, Again: resource.Day}}, true
}

func whyCoverGone(name resource.TypeName) string {
	return fmt.Sprintf("the commitment that paid for %s has ended, or others now use it", name)
}

// dropBorrowedSize keeps a size that was taken only to use a commitment from being a floor. What counts is the size
// that was needed then, and the load. Memory is reported as a share of the type's, so only the present type's counts.
func (in Input) dropBorrowedSize(d *demand) {
	record, _ := in.typeRecord()
	run := record.Retypings(in.Instance.Type)
	margin := lowerHeadroom
	if in.coverGone {
		margin = unfilledCPU
	}
	for _, change := range run {
		if change.Leaning == nil || change.Leaning.Needs == (casefile.Size{}) {
			continue
		}
		needs, usedPct := change.Leaning.Needs, in.between(run[0].At, in.Now).Memory().Max()
		d.vcpus = min(d.vcpus, max(needs.VCPUs, int(math.Ceil(d.cpu.peak*margin))))
		d.memory = min(d.memory, max(needs.Memory, resource.MiB(float64(in.Type.Memory)*usedPct/100*headroom)))
	}
}

// WithoutDearEndings leaves out the options that fit limits.per_change_usd only until a commitment ends, unless that
// leaves none.
func WithoutDearEndings(holding []casefile.Option, before casefile.Option, s *settings.Settings) []casefile.Option {
	rest := slices.DeleteFunc(slices.Clone(holding), func(o casefile.Option) bool { return endsDear(before, o, s) })
	if len(rest) == 0 {
		return holding
	}
	return rest
}

func endsDear(before, after casefile.Option, s *settings.Settings) bool {
	return after.EndingUSD > 0 && after.TrueWorstUSD()-before.TrueWorstUSD() > resource.USD(s.Limits.PerChangeUSD)
}
