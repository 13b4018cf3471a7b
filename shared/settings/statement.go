package settings

import "slices"

// Statement is one statement of an IAM policy.
type Statement struct {
	Sid        string
	Deny       bool
	Actions    []string
	Resources  []string
	Conditions []Condition
}

// Condition is one test in a statement. All must hold.
type Condition struct {
	Operator Operator
	Key      string
	Values   []string
}

// Operator is an IAM condition operator.
type Operator string

// The operators that burstguard's rights use.
const (
	StringEquals   Operator = "StringEquals"
	AllValuesEqual Operator = "ForAllValues:StringEquals"
	AnyValueEquals Operator = "ForAnyValue:StringEquals"
	Null           Operator = "Null"
	Bool           Operator = "Bool"
	ArnLike        Operator = "ArnLike"
)

func enrolled() Condition {
	return Condition{StringEquals, "aws:ResourceTag/" + TagMode, []string{string(Approve), string(Auto)}}
}

func recovering() Condition { return present("aws:ResourceTag/" + TagRecovering) }

func present(key string) Condition { return Condition{Null, key, []string{"false"}} }

// onlyTag needs its second test because ForAllValues passes a request with no keys, which deletes every tag.
func onlyTag(key string) []Condition {
	return []Condition{{AllValuesEqual, "aws:TagKeys", []string{key}}, present("aws:TagKeys")}
}

// optedIn drops the statements whose list of ARNs the settings leave empty.
func optedIn(rights []Statement) []Statement {
	return slices.DeleteFunc(rights, func(s Statement) bool { return len(s.Resources) == 0 })
}
