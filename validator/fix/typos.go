package fix

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// typos returns the changes for mistakes that have one possible meaning. Those of a key, a kind or
// an override's path come apart: they uncover what lies behind the mistake, and do not alter it.
func typos(now *state) (uncovering, others []change) {
	var changes []change
	for _, found := range now.result.Findings {
		if found.Fix == nil || found.Location == nil {
			continue
		}
		c := changeFor(found)
		c.edit = func(e *editor, path object.Path) { applyFix(e, path, *found.Fix) }
		if found.Fix.Action != finding.RenameKey {
			c.within = c.path
		}
		c.uncovers = found.Severity == finding.Error &&
			(found.Fix.Action == finding.RenameKey || found.Fix.Action == finding.ReplaceValue ||
				found.Rule == finding.UnknownKind)
		changes = append(changes, c)
	}
	for _, c := range oncePerPlace(changes) {
		if c.uncovers {
			uncovering = append(uncovering, c)
		} else {
			others = append(others, c)
		}
	}
	return uncovering, others
}

// hasTwin reports whether the map that holds path has its key in another case too.
func hasTwin(e *editor, path object.Path) bool {
	for key := range object.Field[object.Document](e.get(path.Parent())) {
		if key != path.Last().Key && strings.EqualFold(key, path.Last().Key) {
			return true
		}
	}
	return false
}

func applyFix(e *editor, path object.Path, fix finding.SuggestedFix) {
	trail := e.trail(path)
	node := trail[len(trail)-1].Value
	text, isText := e.get(path).(string)
	switch {
	case fix.Action == finding.RenameKey && hasTwin(e, path):
		e.leave(errors.New("the key is there twice, in different cases: keep one, and spell it " + fix.Text))
	case fix.Action == finding.RenameKey && finding.Closest(path.Last().Key, []string{fix.Text}) != "" &&
		path.Last().Key != fix.Text:
		e.move(path, path.Parent().Child(fix.Text))
	case fix.Action == finding.QuoteValue && !isText && node.Kind == yaml.ScalarNode && e.get(path) != nil:
		e.setText(quoted(node.Value), node.Value, path)
	case fix.Action == finding.UnquoteValue && isText:
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			e.leave(errGenerated)
		}
		e.setText(text, value, path)
	case isText && text != fix.Text &&
		(fix.Action == finding.ReplaceValue || fix.Action == finding.RecaseValue && strings.EqualFold(text, fix.Text)):
		e.set(fix.Text, path)
	default:
		e.leave(errGenerated)
	}
}
