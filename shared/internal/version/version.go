// Package version says which build is running.
package version

import "runtime/debug"

// override is set with -ldflags=-X for builds that have no version control to ask, as in the module cache.
var override string

// String returns the version of the build: a release, a pseudo-version that names the commit, or "devel".
func String() string {
	if override != "" {
		return override
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
