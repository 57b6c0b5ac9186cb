package finding

import (
	"cmp"

	"github.com/fleetvet/fleetvet/validator/object"
)

// Report adds findings about an object's own fields, each at its line and without the object's secrets.
func (c *Collector) Report(obj *object.Object, findings ...Finding) {
	if len(findings) == 0 {
		return
	}
	redactor := NewRedactor(obj.Content)
	for _, found := range findings {
		found.Object = cmp.Or(found.Object, obj.Ref)
		c.Add(redactor.Redact(found).At(obj, found.Path))
	}
}

// Ignores reports whether Report would only count a finding.
func (c *Collector) Ignores(obj *object.Object, found Finding) bool {
	found.Object = obj.Ref
	return c.IsIgnored(found.At(obj, found.Path))
}

// At returns the finding with the field at path of obj as its line to edit. It need not be about that object.
func (f Finding) At(obj *object.Object, path object.Path) Finding {
	if obj.Source != nil {
		location, sourcePath := obj.Source.Trace(path)
		f.Location, f.SourcePath, f.Unit = &location, sourcePath, obj.Unit
		f.HasIgnoreComment = obj.Source.Ignores(f.Rule.ID, path)
	}
	if amender, is := obj.Source.(Amender); is {
		return amender.Amend(f, path)
	}
	return f
}

// An Amender is a Source that has more to say of a finding than where its path is written.
type Amender interface {
	Amend(found Finding, path object.Path) Finding
}
