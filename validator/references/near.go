package references

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetvet/fleetvet/validator/finding"
)

const (
	// shortestTypo is the length below which names that are a letter apart are more likely two names.
	shortestTypo = 4
	// fewNames is how many are quicker to go through than to index.
	fewNames = 64
)

// nearNames finds the object that a name was meant for, in a time that does not depend on how many there are.
type nearNames struct {
	few []*entry
	// byVariant holds many instead. Two near names share a variant, and a few objects for each are enough to tell
	// that there is no single answer.
	byVariant map[variant][]*entry
}

// A variant is a name, a part of one, or one without a letter.
type variant struct {
	text   string
	isPart bool
}

func newNearNames(entries []*entry) nearNames {
	if len(entries) <= fewNames {
		return nearNames{few: entries}
	}
	n := nearNames{byVariant: map[variant][]*entry{}}
	add := func(v variant, e *entry) {
		const most = 12 // more than a series has of names that differ in one digit
		if known := n.byVariant[v]; len(known) < most && !slices.Contains(known, e) {
			n.byVariant[v] = append(known, e)
		}
	}
	for _, e := range entries {
		for _, text := range shortened(e.stem()) {
			add(variant{text: text}, e)
		}
		for _, part := range partsOf(e.stem()) {
			add(variant{part, true}, e)
		}
	}
	return n
}

func (n nearNames) candidates(name string) []*entry {
	if n.byVariant == nil {
		return n.few
	}
	found := slices.Clone(n.byVariant[variant{name, true}])
	for _, text := range append(shortened(name), partsOf(name)...) {
		found = append(found, n.byVariant[variant{text: text}]...)
	}
	return found
}

// meant returns the one object whose name is a typo away or, if there is none, differs by a prefix or a suffix.
func (n nearNames) meant(name string) *entry {
	candidates := n.candidates(name)
	for _, isNear := range []func(a, b string) bool{isTypo, differsByWords} {
		var meant *entry
		for _, e := range candidates {
			if e != meant && isNear(name, e.stem()) {
				if meant != nil {
					return nil
				}
				meant = e
			}
		}
		if meant != nil {
			return meant
		}
	}
	return nil
}

func isTypo(a, b string) bool {
	shorter, longer := min(len(a), len(b)), max(len(a), len(b))
	return shorter >= shortestTypo && longer <= min(shorter+1, longestName) && finding.IsTypo(a, b) &&
		withoutDigits(a) != withoutDigits(b)
}

// differsByWords reports whether one name is among the parts of the other.
func differsByWords(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return len(a) < len(b) && (strings.HasPrefix(b, a) && isSeparator(b[len(a)]) ||
		strings.HasSuffix(b, a) && isSeparator(b[len(b)-len(a)-1]))
}

func isSeparator(c byte) bool { return c == '-' || c == '.' }

// longestName is the most that a server takes.
const longestName = validation.DNS1123SubdomainMaxLength

// partsOf returns what is left of a name without some of its first words, or some of its last.
func partsOf(name string) (parts []string) {
	for i := 1; i < len(name)-1 && len(name) <= longestName; i++ {
		if isSeparator(name[i]) {
			parts = append(parts, name[:i], name[i+1:])
		}
	}
	return parts
}

// shortened returns a name whole, and without each of its letters.
func shortened(name string) []string {
	names := []string{name}
	for i := 0; i < len(name) && len(name) <= longestName; i++ {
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
