package helm

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// Start is asked of every object, and so does not trace: it looks for the kind in the template.
func (o *renderedObject) Start() object.Location {
	at := worker.Position{Origin: o.manifest.Origin}
	text, offset := o.chart.parts[at.Path].Loose[at.Name], 0
	for range o.ordinal + 1 {
		i := bytes.Index(text[offset:], []byte("\nkind: "+o.ref.Kind))
		if i < 0 {
			break
		}
		offset += i + 1
	}
	if offset > 0 {
		at.Line = bytes.Count(text[:offset], []byte("\n")) + 1
		if above := text[bytes.LastIndexByte(text[:offset-1], '\n')+1:]; bytes.HasPrefix(above, []byte("apiVersion:")) {
			at.Line--
		}
	}
	location, _ := o.locate(at)
	return location
}

func (o *renderedObject) Locate(path object.Path) object.Location {
	return *o.Amend(finding.Finding{Rule: finding.InvalidValue}, path).Location
}

func (o *renderedObject) Trace(path object.Path) (object.Location, object.Path) {
	return o.Locate(path), nil
}

func (o *renderedObject) Literal(path object.Path) (string, bool) {
	return o.again().Source.Literal(path)
}

// Ignores heeds the comments that the template has printed.
func (o *renderedObject) Ignores(rule string, path object.Path) bool {
	return o.mayIgnore && o.again().Source.Ignores(rule, path)
}

// Amend puts a finding at the value or the template that is to blame, and names the other.
func (o *renderedObject) Amend(found finding.Finding, path object.Path) finding.Finding {
	obj := o.again()
	at, written := obj.Source.Trace(path)
	if i := slices.Index(written, object.PathStep{Key: "items"}); i == 0 && !path.Within(written[:1]) { // in a List
		written = written[min(2, len(written)):]
	}
	s := suspect{at: at, path: written, rule: found.Rule}
	s.isKey = found.IsAboutKey() && len(written) == len(path) && path.String() != "apiVersion"
	s.value, _ = written.Get(obj.Content)
	s.isAbsent = len(written) < len(path)
	isMended := func(other *rendering) bool { return other.differsAt(o, path) }
	found = o.placeOrBlameSlip(found, o.blame(o.manifest, s), isMended)
	if found.IsError() && o.isOnlyHelm4s(path) {
		found = onlyHelm4s(found)
	}
	found.HasIgnoreComment = found.HasIgnoreComment || o.Ignores(found.Rule.ID, path)
	if len(found.Path) == len(path) && !slices.Equal(found.Path, path) { // a key is hidden, which a value's name may have
		found.Related = nil
	}
	return found
}

// place gives a finding the lines of a blame.
func (r *rendering) place(found finding.Finding, b blame) finding.Finding {
	template, inner := r.locate(b.template)
	found.Unit, found.IsInChart, found.Fix, found.SourcePath = r.unit(), true, nil, nil
	found.Location, found.Related, found.HasIgnoreComment = &template, nil, b.value.ignores(found.Rule.ID)
	switch value := b.value.location(); {
	case value != nil && b.isValue:
		found.Location = new(b.value.lineOf(*value, b.line))
		found.Related = &finding.Related{Location: &template, Message: "uses " + b.value.name.String()}
		if inner != "" {
			found.Related.Message = "brings in " + inner + ", which " + found.Related.Message
		}
	case value != nil:
		found.Related = &finding.Related{Location: value, Message: "sets " + b.value.name.String()}
	case b.value != nil && b.value.Name != "":
		found.Related = &finding.Related{Message: b.value.Name + " sets " + b.value.name.String()}
	case inner != "":
		found.Related = &finding.Related{Message: "the chart's " + inner}
	default:
		found.Related = r.whichValues()
	}
	if found.IsError() && (!b.isCertain() && r.isInDoubt() || b.value.hasPlaceholder()) {
		found.Severity = finding.Warning
		found.Hint = strings.TrimPrefix(found.Hint+"; values or a dependency that are missing here may mend it", "; ")
	}
	// What someone else's chart prints by itself is not the user's to edit.
	if isRemote := r.At.File != "" && r.Root == ""; isRemote && found.Rule == finding.DeprecatedField &&
		(b.value == nil || b.value.rank == 0) {
		found.Severity = finding.Info
	}
	found.Object = r.hidden.HideRef(found.Object)
	return r.secrets().hide(found)
}

// whichValues tells a release from the others of its chart.
func (r *rendering) whichValues() *finding.Related {
	if r.At != (object.Location{}) {
		return &finding.Related{Location: &r.At, Message: "is the release"}
	}
	for _, layer := range slices.Backward(r.Values) {
		if layer.File != "" {
			return &finding.Related{Message: "with the values of " + layer.File}
		}
	}
	return nil
}

func (r *rendering) unit() string {
	if r.Unit == "" {
		return r.Chart
	}
	return r.Unit
}
