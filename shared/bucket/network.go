package bucket

const networkBaselineSeconds = 60 * 60

// EstimatedNetwork is one direction of an "up to" link, in the unit of its arguments times seconds. AWS publishes no
// bucket size: the capacity here is an hour of baseline, which fits public measurements of 10 Gbps types and is too
// small for 5 Gbps ones. Label anything derived from it as an estimate.
func EstimatedNetwork(baseline, peak float64) Bucket {
	if peak <= baseline {
		return Ceiling(baseline)
	}
	return Bucket{Capacity: baseline * networkBaselineSeconds, Refill: baseline, Peak: peak}
}
