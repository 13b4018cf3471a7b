package iac

import (
	"cmp"
	"strings"
)

// Compare orders addresses as people count, so that [2] comes before [10].
func (a Address) Compare(b Address) int {
	x, y := string(a), string(b)
	for x != "" && y != "" {
		m, n := leadingDigits(x), leadingDigits(y)
		if m == 0 || n == 0 {
			m, n = 1, 1
		}
		if order := cmp.Or(cmp.Compare(m, n), cmp.Compare(x[:m], y[:n])); order != 0 {
			return order
		}
		x, y = x[m:], y[n:]
	}
	return cmp.Compare(x, y)
}

func leadingDigits(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, func(c rune) bool { return c >= '0' && c <= '9' }))
}
