package schemas

import "slices"

// A Subject is a document that is checked against its kind in several releases. Those differ in few fields,
// so what the first has passed is checked again only if it has one of them.
type Subject struct {
	Doc map[string]any

	// passedBy has found no more than the deprecated fields.
	passedBy   *Kind
	deprecated []Violation
}

// Check is [Kind.Check]. What it returns must not be modified.
func (s *Subject) Check(kind *Kind) ([]Violation, error) {
	if s.passedBy != nil && !s.passedBy.differenceTo(kind).bearsOn(s.Doc) {
		return s.deprecated, nil
	}
	violations, err := kind.Check(s.Doc)
	if err == nil && !slices.ContainsFunc(violations, func(v Violation) bool { return v.Problem != DeprecatedField }) {
		s.passedBy, s.deprecated = kind, violations
	}
	return violations, err
}

// A difference leads to the values that one schema passes, and that another may say something else of.
// It is nil if there are none.
type difference struct {
	fields map[string]*difference
	// values is for the keys that neither schema names.
	values, items *difference
}

// everything is the difference in a value as a whole.
var everything = &difference{}

func (k *Kind) differenceTo(other *Kind) *difference {
	from, _ := k.root() // it has passed a document
	to, err := other.root()
	if err != nil {
		return everything
	}
	known, isKnown := k.differences.Load(to)
	if !isKnown {
		known, _ = k.differences.LoadOrStore(to, comparison{}.of(from, to))
	}
	return known.(*difference)
}

// A comparison holds the pairs of schemas that it has met.
type comparison map[[2]*Schema]*difference

// of takes unresolved schemas, which are nil for an unknown key.
func (c comparison) of(from, to *Schema) *difference {
	switch {
	case from == nil || from == to:
		return nil
	case to == nil || from.Deprecated != to.Deprecated || !slices.Equal(from.resolved().Types, to.resolved().Types):
		return everything
	}
	from, to = from.resolved(), to.resolved()
	pair := [2]*Schema{from, to}
	if known, isKnown := c[pair]; isKnown {
		return known
	}
	c[pair] = everything // for a type that holds itself
	found := &difference{fields: map[string]*difference{}}
	for _, named := range []map[string]*Schema{from.Properties, to.Properties} {
		for key := range named {
			if field := c.of(from.property(key), to.property(key)); field != nil {
				found.fields[key] = field
			}
		}
	}
	found.values, found.items = c.of(from.otherKeys(), to.otherKeys()), c.of(from.Item(), to.Item())
	if len(found.fields) == 0 && found.values == nil && found.items == nil {
		found = nil
	}
	c[pair] = found
	return found
}

func (d *difference) bearsOn(value any) bool {
	if d == nil || d == everything {
		return d != nil
	}
	items, _ := value.([]any)
	fields, _ := value.(map[string]any)
	for key, field := range d.fields {
		if child, isSet := fields[key]; isSet && field.bearsOn(child) {
			return true
		}
	}
	if d.values != nil {
		for _, child := range fields {
			if d.values.bearsOn(child) {
				return true
			}
		}
	}
	return slices.ContainsFunc(items, d.items.bearsOn)
}
