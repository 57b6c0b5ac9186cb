package karmada

import (
	"bytes"
	"encoding/binary"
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
	return member.Index/8 < len(s) && s[member.Index/8]&(1<<(member.Index%8)) != 0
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
	return s.combine(other, func(a, b uint64) uint64 { return a & b })
}

// firstByte returns the offset of the first byte that holds a member.
func (s MemberSet) firstByte() int { return len(s) - len(strings.TrimLeft(string(s), "\x00")) }

// overlapsFrom reports whether the sets share a member from the given byte on.
func (s MemberSet) overlapsFrom(first int, other MemberSet) bool {
	for i := first; i < min(len(s), len(other)); i++ {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Or returns the members that are in either set.
func (s MemberSet) Or(other MemberSet) MemberSet {
	return s.combine(other, func(a, b uint64) uint64 { return a | b })
}

// Minus returns the members of s that are not in other.
func (s MemberSet) Minus(other MemberSet) MemberSet {
	return s.combine(other, func(a, b uint64) uint64 { return a &^ b })
}

func (s MemberSet) combine(other MemberSet, operation func(a, b uint64) uint64) MemberSet {
	result := make([]byte, 0, 256)
	for i := 0; i < max(len(s), len(other)); i += 8 {
		result = binary.LittleEndian.AppendUint64(result, operation(s.wordAt(i), other.wordAt(i)))
	}
	end := len(result)
	for end > 0 && binary.LittleEndian.Uint64(result[end-8:]) == 0 {
		end -= 8
	}
	return MemberSet(bytes.TrimRight(result[:end], "\x00"))
}

func (s MemberSet) wordAt(i int) uint64 {
	var word [8]byte
	copy(word[:], s[min(i, len(s)):])
	return binary.LittleEndian.Uint64(word[:])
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
