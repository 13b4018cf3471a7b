package tfsource

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are those of Terraform's that decide values and keys in practice. Any other gives an unknown value.
var functions = map[string]function.Function{
	"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
	"ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "max": stdlib.MaxFunc, "min": stdlib.MinFunc,
	"compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc,
	"distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
	"keys": stdlib.KeysFunc, "values": stdlib.ValuesFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc,
	"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "zipmap": stdlib.ZipmapFunc,
	"format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "split": stdlib.SplitFunc, "substr": stdlib.SubstrFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "trimspace": stdlib.TrimSpaceFunc,
	"regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
	"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number),
	"tostring": stdlib.MakeToFunc(cty.String), "tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

	"coalesce": untyped(1, coalesce), "length": untyped(1, length), "lookup": untyped(2, lookup),
	"replace": untyped(3, replace), "sensitive": untyped(1, identity), "nonsensitive": untyped(1, identity),
	"startswith": untyped(2, startsWith),
}

var unknownFunction = untyped(0, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })

// untyped makes a function of at least so many arguments. cty turns a panic over a wrong type into an error.
func untyped(least int, call func([]cty.Value) (cty.Value, error)) function.Function {
	anything := function.Parameter{
		Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true,
	}
	spec := &function.Spec{
		VarParam: &anything, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	}
	for range least {
		spec.Params = append(spec.Params, anything)
	}
	return function.New(spec)
}

func identity(args []cty.Value) (cty.Value, error) { return args[0], nil }

func blank(value cty.Value) bool { return value.IsNull() || value.RawEquals(cty.StringVal("")) }

func coalesce(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		if !blank(arg) {
			return arg, nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

func length(args []cty.Value) (cty.Value, error) {
	switch value := args[0]; {
	case !value.IsKnown():
		return cty.DynamicVal, nil
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	case value.Type().IsObjectType():
		return cty.NumberIntVal(int64(value.LengthInt())), nil
	}
	return stdlib.Length(args[0])
}

func lookup(args []cty.Value) (cty.Value, error) {
	if value, found := at(args[0], args[1:2]); found {
		return value, nil
	}
	if len(args) < 3 || args[0].IsNull() {
		return cty.NilVal, errors.New("no such key")
	}
	return args[2], nil
}

func replace(args []cty.Value) (cty.Value, error) {
	if !args[1].IsKnown() {
		return cty.DynamicVal, nil
	}
	if old := args[1].AsString(); len(old) > 1 && strings.HasPrefix(old, "/") && strings.HasSuffix(old, "/") {
		return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func startsWith(args []cty.Value) (cty.Value, error) {
	if !args[0].IsKnown() || !args[1].IsKnown() {
		return cty.DynamicVal, nil
	}
	return cty.BoolVal(strings.HasPrefix(args[0].AsString(), args[1].AsString())), nil
}
