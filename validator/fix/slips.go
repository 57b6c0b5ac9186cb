package fix

import (
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// slips returns the changes for mistakes that have one possible meaning.
func slips(now *state) (changes []change) {
	for _, found := range now.result.Findings {
		if found.Mend == nil || found.Location == nil {
			continue
		}
		subject := found.Object.String() + ", " + found.Path.String()
		if found.Override != nil {
			// One step may fail on many templates, and is mended once.
			subject = stepName(found.Override)
		}
		changes = append(changes, change{at: *found.Location, subject: subject, edit: func(e *editor, path finding.Path) { mend(e, path, *found.Mend) }})
	}
	return changes
}

func mend(e *editor, path finding.Path, mend finding.Mend) {
	trail := e.trail(path)
	node := trail[len(trail)-1].Value
	text, isText := e.get(path).(string)
	switch {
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
	case mend.Action == finding.ReplaceValue && isText && text != mend.Text:
		e.set(mend.Text, path)
	default:
		e.leave(errGenerated)
	}
}
