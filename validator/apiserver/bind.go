package apiserver

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/fleetvet/fleetvet/validator/object"
)

// An unreadable is a value that its Go type cannot hold.
type unreadable struct {
	path   object.Path
	value  any
	goType reflect.Type
	// err is from a type that reads its own JSON; nil if the value is simply of another type or too large.
	err error
}

// bind fills one of Kubernetes' types from a document, as its JSON decoder would from the document's
// text. Unlike that decoder it goes on past a value that it cannot read, and tells where each one is.
// Unknown keys are passed over: the schema has reported them.
func bind(doc object.Document, obj any) []unreadable {
	b := binder{path: make(object.Path, 0, 16)}
	target := reflect.ValueOf(obj).Elem()
	b.bind(doc, target, shapeOf(target.Type()))
	slices.SortFunc(b.unread, func(x, y unreadable) int { return x.path.Compare(y.path) })
	return b.unread
}

type binder struct {
	path   object.Path
	unread []unreadable
}

func (b *binder) child(step object.PathStep, value any, target reflect.Value, of *shape) {
	b.path = append(b.path, step)
	b.bind(value, target, of)
	b.path = b.path[:len(b.path)-1]
}

func (b *binder) bind(value any, target reflect.Value, of *shape) {
	if value == nil {
		return
	}
	for target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target, of = target.Elem(), of.element()
	}
	if fits, err := b.set(value, target, of); !fits || err != nil {
		b.unread = append(b.unread, unreadable{slices.Clone(b.path), value, target.Type(), err})
	}
}

func (b *binder) set(value any, target reflect.Value, of *shape) (fits bool, err error) {
	if of.readsItself {
		if schema := nestedSchema(value, target); schema != nil {
			nested := reflect.ValueOf(schema).Elem()
			return b.set(value, nested, shapeOf(nested.Type()))
		}
		text, err := json.Marshal(value)
		if reader, _ := reflect.TypeAssert[json.Unmarshaler](target.Addr()); err == nil {
			err = reader.UnmarshalJSON(text)
		}
		return true, err
	}
	switch value := value.(type) {
	case string:
		if target.Kind() == reflect.Slice && target.Type().Elem().Kind() == reflect.Uint8 {
			decoded, err := base64.StdEncoding.DecodeString(value)
			target.SetBytes(decoded)
			return true, err
		}
		if fits = target.Kind() == reflect.String; fits {
			target.SetString(value)
		}
	case bool:
		if fits = target.Kind() == reflect.Bool; fits {
			target.SetBool(value)
		}
	case int64:
		if fits = target.CanInt() && !target.OverflowInt(value); fits {
			target.SetInt(value)
		} else if fits = target.CanFloat(); fits {
			target.SetFloat(float64(value))
		}
	case float64:
		if fits = target.CanFloat(); fits {
			target.SetFloat(value)
		}
	case []any:
		if fits = target.Kind() == reflect.Slice; fits {
			target.Set(reflect.MakeSlice(target.Type(), len(value), len(value)))
			for i, item := range value {
				b.child(object.PathStep{Index: i, IsIndex: true}, item, target.Index(i), of.element())
			}
		}
	case map[string]any:
		return b.setFields(value, target, of), nil
	}
	return fits, nil
}

// nestedSchema returns the schema to fill, where a CRD has one as items or additionalProperties.
// Left to read itself, each level of a large CRD would write all the levels below it as JSON again.
func nestedSchema(value any, target reflect.Value) (schema *apiextensionsv1.JSONSchemaProps) {
	if _, isMap := value.(map[string]any); !isMap {
		return nil
	}
	switch target := target.Addr().Interface().(type) {
	case *apiextensionsv1.JSONSchemaPropsOrArray:
		schema = &apiextensionsv1.JSONSchemaProps{}
		target.Schema = schema
	case *apiextensionsv1.JSONSchemaPropsOrBool:
		schema = &apiextensionsv1.JSONSchemaProps{}
		target.Schema, target.Allows = schema, true
	}
	return schema
}

func (b *binder) setFields(fields map[string]any, target reflect.Value, of *shape) (fits bool) {
	switch target.Kind() {
	case reflect.Struct:
		for key, value := range fields {
			if field, known := of.fields[key]; known {
				b.child(object.PathStep{Key: key}, value, target.FieldByIndex(field.index), field.shape())
			}
		}
	case reflect.Map:
		target.Set(reflect.MakeMapWithSize(target.Type(), len(fields)))
		name, entry := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
		for key, value := range fields {
			name.SetString(key)
			entry.SetZero()
			before := len(b.unread)
			if b.child(object.PathStep{Key: key}, value, entry, of.element()); len(b.unread) == before ||
				object.IsCollection(value) {
				target.SetMapIndex(name, entry) // an unreadable quantity is left out, not taken for zero
			}
		}
	default:
		return false
	}
	return true
}

// A shape is what reflection says of a type, worked out when a value first reaches it.
type shape struct {
	readsItself bool
	element     func() *shape
	fields      map[string]structField
}

type structField struct {
	index []int
	shape func() *shape
}

var shapes sync.Map

func shapeOf(goType reflect.Type) *shape {
	cached, _ := shapes.Load(goType)
	if known, isKnown := cached.(*shape); isKnown {
		return known
	}
	s := &shape{
		readsItself: reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()),
		element:     sync.OnceValue(func() *shape { return shapeOf(goType.Elem()) }),
		fields:      map[string]structField{},
	}
	if goType.Kind() == reflect.Struct && !s.readsItself {
		s.addFields(goType, nil)
	}
	shapes.Store(goType, s)
	return s
}

func (s *shape) addFields(goType reflect.Type, within []int) {
	for field := range goType.Fields() {
		index := slices.Concat(within, field.Index)
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			s.addFields(field.Type, index)
		} else if field.IsExported() && name != "-" {
			s.fields[cmp.Or(name, field.Name)] = structField{index, sync.OnceValue(func() *shape { return shapeOf(field.Type) })}
		}
	}
}
