package admission

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/fleetvet/fleetvet/validator/object"
)

// A watcher is told of each field that is read, and says whether it is known.
type watcher func(object.Path) error

type watchedItem struct {
	value any
	path  object.Path
}

func (w watcher) wrap(value any, path object.Path) ref.Val {
	switch value := value.(type) {
	case object.Document:
		return watchedMap{types.NewStringInterfaceMap(types.DefaultTypeAdapter, value), value, path, w}
	case []any:
		items := make([]watchedItem, len(value))
		for i, item := range value {
			items[i] = watchedItem{item, path.Item(i)}
		}
		return watchedList{types.NewDynamicList(w, items), value}
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// NativeToValue is called as a list's item is read.
func (w watcher) NativeToValue(value any) ref.Val {
	item, isItem := value.(watchedItem)
	if !isItem {
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
	if err := w(item.path); err != nil {
		return types.WrapErr(err)
	}
	return w.wrap(item.value, item.path)
}

type watchedList struct {
	traits.Lister
	items []any
}

func (l watchedList) Value() any { return l.items }

type watchedMap struct {
	traits.Mapper
	fields  object.Document
	path    object.Path
	watcher watcher
}

func (m watchedMap) Find(key ref.Val) (ref.Val, bool) {
	name, isString := key.(types.String)
	if !isString {
		return m.Mapper.Find(key)
	}
	path := m.path.Child(string(name))
	if err := m.watcher(path); err != nil {
		return types.WrapErr(err), true
	}
	value, isFound := m.fields[string(name)]
	if !isFound {
		return nil, false
	}
	return m.watcher.wrap(value, path), true
}

func (m watchedMap) Get(key ref.Val) ref.Val {
	if value, isFound := m.Find(key); isFound {
		return value
	}
	return m.Mapper.Get(key)
}

func (m watchedMap) Contains(key ref.Val) ref.Val {
	value, isFound := m.Find(key)
	if isFound && types.IsError(value) {
		return value
	}
	return types.Bool(isFound)
}
