// Package bench measures how well burstguard diagnoses, what its fixes cost, and how fast it plans. `make bench` runs
// it, and docs/internals/benchmarks.md has the method and the figures.
package bench
