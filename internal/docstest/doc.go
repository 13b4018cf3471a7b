// Package docstest holds the tests of the README and the manual.
package docstest
