// Package lazy keeps regular expressions out of a program's start.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression on first use. One with a count such as {1,255} takes hundreds of kilobytes.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
