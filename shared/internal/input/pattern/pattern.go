// Package pattern keeps regular expressions out of a program's start.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy compiles an expression on first use. One with a count such as {1,255} takes hundreds of kilobytes.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
