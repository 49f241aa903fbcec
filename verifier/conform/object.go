package conform

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// object is a JSON object as a CEL map. Its members are sorted by name: a Go
// map would be walked in random order, and a loop that stops early would then
// spend a different budget on each run.
type object struct{ members []member }

type member struct {
	name  string
	value ref.Val
}

var _ traits.Mapper = (*object)(nil)

func newObject(members []member) *object {
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return &object{members}
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, isString := key.(types.String)
	i, found := slices.BinarySearchFunc(o.members, string(name), func(m member, name string) int { return strings.Compare(m.name, name) })
	if !isString || !found {
		return nil, false
	}
	return o.members[i].value, true
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o *object) Iterator() traits.Iterator {
	names := make([]ref.Val, len(o.members))
	for i, m := range o.members {
		names[i] = types.String(m.name)
	}
	return newList(names).Iterator()
}

func (o *object) Equal(other ref.Val) ref.Val {
	theirs, ok := other.(traits.Mapper)
	if !ok || theirs.Size() != o.Size() {
		return types.False
	}
	return types.Bool(!slices.ContainsFunc(o.members, func(m member) bool {
		value, found := theirs.Find(types.String(m.name))
		return !found || types.Equal(m.value, value) != types.True
	}))
}

func (o *object) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.MapType:
		return o
	case types.TypeType:
		return types.MapType
	}
	return types.NewErr("cannot convert a map to %s", to.TypeName())
}

func (o *object) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("cannot convert a map to %s", to)
}

func (o *object) Size() ref.Val  { return types.Int(len(o.members)) }
func (o *object) Type() ref.Type { return types.MapType }
func (o *object) Value() any     { return o }

func newList(items []ref.Val) traits.Lister {
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}
