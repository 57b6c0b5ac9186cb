package fix

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// slips returns the changes for mistakes that have one possible meaning. Those of a key, a kind or
// an override's path come apart: they uncover what lies behind the mistake, and do not alter it.
func slips(now *state) (uncovering, others []change) {
	var changes []change
	for _, found := range now.result.Findings {
		if found.Fix == nil || found.Location == nil {
			continue
		}
		c := changeFor(found)
		c.edit = func(e *editor, path object.Path) { mend(e, path, *found.Fix) }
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

func mend(e *editor, path object.Path, mend finding.SuggestedFix) {
	trail := e.trail(path)
	node := trail[len(trail)-1].Value
	text, isText := e.get(path).(string)
	switch {
	case mend.Action == finding.RenameKey && hasTwin(e, path):
		e.leave(errors.New("the key is there twice, in different cases: keep one, and spell it " + mend.Text))
	case mend.Action == finding.RenameKey && finding.Closest(path.Last().Key, []string{mend.Text}) != "" && path.Last().Key != mend.Text:
		e.move(path, path.Parent().Child(mend.Text))
	case mend.Action == finding.QuoteValue && !isText && node.Kind == yaml.ScalarNode && e.get(path) != nil:
		e.setText(quoted(node.Value), node.Value, path)
	case mend.Action == finding.UnquoteValue && isText:
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			e.leave(errGenerated)
		}
		e.setText(text, value, path)
	case isText && text != mend.Text &&
		(mend.Action == finding.ReplaceValue || mend.Action == finding.RecaseValue && strings.EqualFold(text, mend.Text)):
		e.set(mend.Text, path)
	default:
		e.leave(errGenerated)
	}
}
