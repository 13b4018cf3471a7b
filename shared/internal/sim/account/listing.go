package account

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/burstguard/burstguard/shared/internal/model/resource"
)

// pager is one API's paging rules.
type pager struct {
	// name goes into its tokens, so that another API's are refused.
	name                  string
	least, most, ordinary int
	badSize, badToken     string // error codes
}

func ec2Pager(name string, most, ordinary int) pager {
	return pager{name, 5, most, ordinary, codeInvalidValue, "InvalidPaginationToken"}
}

const everything = math.MaxInt32

func page[T any](p pager, items []T, size *int32, token *string) ([]T, *string, error) {
	limit := p.ordinary
	if size != nil {
		limit = int(*size)
		if limit < p.least || limit > p.most {
			return nil, nil, refuse(p.badSize,
				"Value ( %d ) for the page size is invalid. Expecting a value from %d to %d.", limit, p.least, p.most)
		}
	}
	from, err := p.offset(token)
	if err != nil {
		return nil, nil, err
	}
	items = items[min(from, len(items)):]
	if len(items) <= limit {
		return items, nil, nil
	}
	return items[:limit], p.token(from + limit), nil
}

func (p pager) token(offset int) *string { return new(p.name + "/" + strconv.Itoa(offset)) }

func (p pager) offset(token *string) (int, error) {
	if aws.ToString(token) == "" {
		return 0, nil
	}
	number, ours := strings.CutPrefix(*token, p.name+"/")
	offset, err := strconv.Atoi(number)
	if !ours || err != nil || offset < 0 {
		return 0, refuse(p.badToken, "The token '%s' is not valid.", *token)
	}
	return offset, nil
}

// listing is one of EC2's Describe calls.
type listing[T any] struct {
	pager
	// fields are the filters that it takes, apart from those on tags.
	fields map[string]func(T) string
	// lists are those that any of several values can meet.
	lists map[string]func(T) []string
	tags  func(T) resource.Tags
}

// query is what a Describe call asks.
type query struct {
	ids     []string
	filters []types.Filter
	size    *int32
	token   *string
}

// list cuts the page before it filters, as EC2 does, so a page can be empty and still have a token.
func (l listing[T]) list(all []T, find func(id string) (T, error), q query) ([]T, *string, error) {
	tests, err := l.tests(q.filters)
	if err != nil {
		return nil, nil, err
	}
	if len(q.ids) > 0 {
		if q.size != nil {
			return nil, nil, refuse(codeInvalidCombination,
				"A list of ids cannot be used with the parameter maxResults")
		}
		all = nil
		for _, id := range slices.Compact(slices.Sorted(slices.Values(q.ids))) {
			item, err := find(id)
			if err != nil {
				return nil, nil, err
			}
			all = append(all, item)
		}
	}
	items, next, err := page(l.pager, all, q.size, q.token)
	if len(tests) == 0 {
		return items, next, err
	}
	var kept []T
	for _, item := range items {
		if !slices.ContainsFunc(tests, func(passes func(T) bool) bool { return !passes(item) }) {
			kept = append(kept, item)
		}
	}
	return kept, next, err
}

func (a *Account) hides(operator string, asked *bool) bool {
	return a.HideManaged && operator != "" && !aws.ToBool(asked)
}

const maxFilterValues = 200

func (l listing[T]) tests(filters []types.Filter) ([]func(T) bool, error) {
	var tests []func(T) bool
	for _, filter := range filters {
		name, values := aws.ToString(filter.Name), filter.Values
		key, onTag := strings.CutPrefix(name, "tag:")
		wanted := matcher(values)
		switch field := l.fields[name]; {
		case len(values) > maxFilterValues:
			return nil, refuse("FilterLimitExceeded",
				"The maximum number of filter values specified on a single call is %d", maxFilterValues)
		case len(values) == 0:
			return nil, refuse(codeInvalidValue, "The filter '%s' has no values", name)
		case field != nil:
			tests = append(tests, func(item T) bool {
				value := field(item)
				return value != "" && wanted(value)
			})
		case l.lists[name] != nil:
			tests = append(tests, func(item T) bool {
				return slices.ContainsFunc(l.lists[name](item), wanted)
			})
		case l.tags != nil && onTag:
			tests = append(tests, func(item T) bool {
				value, tagged := l.tags(item)[key]
				return tagged && matchesAny(values, value)
			})
		case l.tags != nil && name == "tag-key":
			tests = append(tests, func(item T) bool { return hasKey(l.tags(item), values) })
		default:
			return nil, refuse(codeInvalidValue, "The filter '%s' is invalid", name)
		}
	}
	return tests, nil
}

// matcher is matchesAny, made quick for the long lists of ids with which a large fleet is read.
func matcher(patterns []string) func(string) bool {
	if len(patterns) < 4 || slices.ContainsFunc(patterns, func(p string) bool { return strings.Contains(p, "*") }) {
		return func(text string) bool { return matchesAny(patterns, text) }
	}
	set := make(map[string]bool, len(patterns))
	for _, pattern := range patterns {
		set[pattern] = true
	}
	return func(text string) bool { return set[text] }
}

func ec2Filters(filters []scalingtypes.Filter) []types.Filter {
	var converted []types.Filter
	for _, filter := range filters {
		converted = append(converted, types.Filter{Name: filter.Name, Values: filter.Values})
	}
	return converted
}

func hasKey(tags resource.Tags, patterns []string) bool {
	for key := range tags {
		if matchesAny(patterns, key) {
			return true
		}
	}
	return false
}

func convert[To, From ~string](values []From) []To {
	if values == nil {
		return nil
	}
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

func int32Of[T ~int](value T) *int32 { return new(int32(value)) }

// among treats an empty list as everything, as the optional lists of a Describe call do.
func among[T comparable](list []T, item T) bool { return len(list) == 0 || slices.Contains(list, item) }
