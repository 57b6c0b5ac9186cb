package references

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// shortestTypo is the length below which names that are a letter apart are more likely two names.
const shortestTypo = 4

// nearNames finds the object that a name was meant for, in a time that does not depend on how many there are.
// Each map holds at most two objects for a key, which is enough to tell that there is no single answer.
type nearNames struct {
	byName, byPart map[string][]*entry
	// byShortened holds each name whole, and without each of its letters. Names a typo apart share one of those.
	byShortened map[string][]*entry
}

func newNearNames(entries []*entry) nearNames {
	n := nearNames{map[string][]*entry{}, map[string][]*entry{}, map[string][]*entry{}}
	for _, e := range entries {
		add := func(to map[string][]*entry, keys ...string) {
			for _, key := range keys {
				if len(to[key]) < 2 && !slices.Contains(to[key], e) {
					to[key] = append(to[key], e)
				}
			}
		}
		add(n.byName, e.stem)
		add(n.byPart, partsOf(e.stem)...)
		add(n.byShortened, shortened(e.stem)...)
	}
	return n
}

// meant returns the one object whose name is a typo away or, if there is none, differs by a prefix or a suffix.
func (n nearNames) meant(name string) *entry {
	var near []*entry
	for _, key := range shortened(name) {
		for _, e := range n.byShortened[key] {
			if finding.IsTypo(name, e.stem) && withoutDigits(name) != withoutDigits(e.stem) {
				near = append(near, e)
			}
		}
	}
	if near == nil {
		near = slices.Clone(n.byPart[name])
		for _, part := range partsOf(name) {
			near = append(near, n.byName[part]...)
		}
	}
	if near = slices.Compact(near); len(near) != 1 {
		return nil
	}
	return near[0]
}

// longestName is the most that a server takes.
const longestName = 253

// partsOf returns what is left of a name without some of its first words, or some of its last.
func partsOf(name string) (parts []string) {
	for i := 1; i < len(name)-1 && len(name) <= longestName; i++ {
		if name[i] == '-' || name[i] == '.' {
			parts = append(parts, name[:i], name[i+1:])
		}
	}
	return parts
}

func shortened(name string) []string {
	if len(name) < shortestTypo || len(name) > longestName {
		return nil
	}
	names := []string{name}
	for i := range len(name) {
		names = append(names, name[:i]+name[i+1:])
	}
	return names
}

// withoutDigits is the same for the members of a series, such as db-1 and db-2.
func withoutDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, name)
}
