// Package sim runs burstguard's shipped handlers against a simulated account, on a virtual clock. The same scenario
// and seed give the same result. It shows agreement with our reading of AWS, not with AWS.
//
// Where AWS publishes no figure, the simulator assumes one. Each constant stands beside the code that uses it, and
// these are the assumptions that shape a result most:
//
//   - A stop takes 75 s, a start 60 s and status checks 2 minutes more. A type that does not fit shows only at the
//     start. A type change leaves no CPU credits and refills the other buckets.
//   - A Flex type is held to 40% once it has run above that for 95% of the last 24 hours.
//   - While a volume optimizes, its performance moves evenly from old to new. One with any I/O is busy for the whole
//     of its burstiness, so VolumeIdleTime is lower than on a real, lightly used one.
//   - Five-minute datapoints appear 5 minutes after their period, and one-minute ones 2 minutes after. An alarm is
//     evaluated once a period, where CloudWatch slides its window every minute.
//   - A group replaces a member that is terminated, stopped for 2 minutes or failing its checks for 5. The new one
//     takes over its absolute load. A refresh replaces one member at a time.
//   - A snapshot is priced at its full size, and Spot as On-Demand. Nobody takes a released address.
//   - A replica does not take its source's writes, and a file system has no metadata operations.
//
// It does not model lag in the ledger's index, IAM's own lag, key policies, CloudTrail or the SDK's retries. Calls
// take no time and meet no rate limit, except in the benchmarks of scale. Nothing is delivered to a pager.
package sim
