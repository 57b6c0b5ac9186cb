package karmada

import (
	"iter"
	"math/bits"
	"strings"
)

// A MemberSet holds members of one fleet, as a bit for each [Member.Index].
// Equal sets compare equal, and the zero value is the empty set.
type MemberSet string

// NoMembers is the empty set.
const NoMembers MemberSet = ""

// Has reports whether member is in s.
func (s MemberSet) Has(member *Member) bool {
	return s.byteAt(member.Index/8)&(1<<(member.Index%8)) != 0
}

// Len returns the number of members in s.
func (s MemberSet) Len() (n int) {
	for i := range len(s) {
		n += bits.OnesCount8(s[i])
	}
	return n
}

// And returns the members that are in both sets.
func (s MemberSet) And(other MemberSet) MemberSet {
	return s.combine(other, func(a, b byte) byte { return a & b })
}

// Or returns the members that are in either set.
func (s MemberSet) Or(other MemberSet) MemberSet {
	return s.combine(other, func(a, b byte) byte { return a | b })
}

// Minus returns the members of s that are not in other.
func (s MemberSet) Minus(other MemberSet) MemberSet {
	return s.combine(other, func(a, b byte) byte { return a &^ b })
}

func (s MemberSet) combine(other MemberSet, operation func(a, b byte) byte) MemberSet {
	result := make([]byte, 0, 32)
	for i := range max(len(s), len(other)) {
		result = append(result, operation(s.byteAt(i), other.byteAt(i)))
	}
	return MemberSet(strings.TrimRight(string(result), "\x00"))
}

func (s MemberSet) byteAt(i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// In yields the members of s, by name.
func (f *Fleet) In(s MemberSet) iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, member := range f.members {
			if s.Has(member) && !yield(member) {
				return
			}
		}
	}
}

// Where returns the members that pass the test.
func (f *Fleet) Where(test func(*Member) bool) MemberSet {
	result := make([]byte, len(f.members)/8+1)
	for i, member := range f.members {
		if test(member) {
			result[i/8] |= 1 << (i % 8)
		}
	}
	return MemberSet(strings.TrimRight(string(result), "\x00"))
}
