package finding

import "github.com/fleetvet/fleetvet/validator/object"

// Report adds findings about an object's own fields, each at its line and without the object's secrets.
func (c *Collector) Report(obj *object.Object, findings ...Finding) {
	if len(findings) == 0 {
		return
	}
	redactor := NewRedactor(obj.Content)
	for _, found := range findings {
		found.Object = obj.Ref
		c.ReportAt(obj, found.Path, redactor.Redact(found))
	}
}

// ReportAt adds a finding whose line to edit is the field at path of obj, which need not be what the finding is about.
// The finding must be redacted already.
func (c *Collector) ReportAt(obj *object.Object, path object.Path, found Finding) {
	if found, hasComment := locate(obj, path, found); hasComment {
		c.AddIgnored(found)
	} else {
		c.Add(found)
	}
}

// Ignores reports whether Report would only count a finding.
func (c *Collector) Ignores(obj *object.Object, found Finding) bool {
	found.Object = obj.Ref
	found, hasComment := locate(obj, found.Path, found)
	return hasComment || c.Ignore != nil && c.Ignore(found)
}

func locate(obj *object.Object, path object.Path, found Finding) (_ Finding, hasIgnoreComment bool) {
	if obj.Source == nil {
		return found, false
	}
	location, sourcePath := obj.Source.Trace(path)
	found.Location, found.SourcePath, found.Unit = &location, sourcePath, obj.Unit
	return found, obj.Source.Ignores(found.Rule.ID, path)
}
