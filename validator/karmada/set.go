package karmada

import (
	"iter"
	"math/bits"
	"strings"
)

// A Set holds members of one fleet, as a bit for each [Member.Index].
// Equal sets compare equal, and the zero value is the empty set.
type Set string

// NoMembers is the empty set.
const NoMembers Set = ""

// Has reports whether member is in s.
func (s Set) Has(member *Member) bool { return s.byteAt(member.Index/8)&(1<<(member.Index%8)) != 0 }

// Len returns the number of members in s.
func (s Set) Len() (n int) {
	for i := range len(s) {
		n += bits.OnesCount8(s[i])
	}
	return n
}

// And returns the members that are in both sets.
func (s Set) And(other Set) Set { return s.combine(other, func(a, b byte) byte { return a & b }) }

// Or returns the members that are in either set.
func (s Set) Or(other Set) Set { return s.combine(other, func(a, b byte) byte { return a | b }) }

// Minus returns the members of s that are not in other.
func (s Set) Minus(other Set) Set { return s.combine(other, func(a, b byte) byte { return a &^ b }) }

func (s Set) combine(other Set, operation func(a, b byte) byte) Set {
	result := make([]byte, 0, 32)
	for i := range max(len(s), len(other)) {
		result = append(result, operation(s.byteAt(i), other.byteAt(i)))
	}
	return Set(strings.TrimRight(string(result), "\x00"))
}

func (s Set) byteAt(i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// In yields the members of s, by name.
func (f *Fleet) In(s Set) iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, member := range f.members {
			if s.Has(member) && !yield(member) {
				return
			}
		}
	}
}

// Where returns the members that pass the test.
func (f *Fleet) Where(test func(*Member) bool) Set {
	result := make([]byte, len(f.members)/8+1)
	for i, member := range f.members {
		if test(member) {
			result[i/8] |= 1 << (i % 8)
		}
	}
	return Set(strings.TrimRight(string(result), "\x00"))
}
