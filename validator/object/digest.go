package object

import (
	"hash/maphash"
	"reflect"
)

var digestSeed = maphash.MakeSeed()

// Digest returns a hash of a document's value, the same for equal values within one run. It asks child for that of each
// value right below.
func Digest(value any, child func(PathStep, any) uint64) uint64 {
	type member struct {
		key           string
		index, digest uint64
	}
	digest := uint64(reflect.ValueOf(value).Kind()) // a hash alone does not tell types apart
	switch value := value.(type) {
	case Document:
		for key, field := range value {
			digest += maphash.Comparable(digestSeed, member{key, 0, child(PathStep{Key: key}, field)})
		}
	case []any:
		for i, item := range value {
			digest += maphash.Comparable(digestSeed, member{"", uint64(i) + 1, child(PathStep{Index: i, IsIndex: true}, item)})
		}
	default:
		digest += maphash.Comparable(digestSeed, value)
	}
	return digest
}
