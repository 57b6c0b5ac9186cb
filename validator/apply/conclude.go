package apply

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
	"github.com/fleetvet/fleetvet/validator/scope"
)

// An answer is what one way meets.
type answer struct {
	way      scope.Way
	findings []finding.Finding
}

// shortLifetime is the ttlSecondsAfterFinished up to which a Job is likely to be gone before the next rollout.
const shortLifetime = 3600

// restsOnPlaceholder reports whether a value that is filled in later decides on an error.
// No value makes up for an item that is added to a list of maps, or taken from it.
func (c *check) restsOnPlaceholder(found finding.Finding, inMerged object.Path, merged object.Document) bool {
	isImmutable := found.Rule == finding.ImmutableField
	if isImmutable && c.written != nil {
		list := found.Path
		if list.Last().IsIndex {
			list = list.Parent()
		}
		now, isSure := countMaps(c.Object.Content, list)
		if then, wasSure := countMaps(c.Old.Content, list); isSure && wasSure && now != then {
			return false
		}
	}
	return isImmutable && c.Object.Source != nil && placeholder.Below(c.Object.Content, found.Path) ||
		c.written != nil && placeholder.Below(c.Old.Content, counterpart(inMerged, merged, c.Old.Content))
}

// countMaps reports false if what is at a path is neither absent nor a list of maps.
func countMaps(doc object.Document, path object.Path) (count int, isSure bool) {
	value, _ := path.Get(doc)
	items, isList := value.([]any)
	return len(items), value == nil || isList && !slices.ContainsFunc(items, func(item any) bool {
		return !object.IsCollection(item)
	})
}

// asWritten moves an error in a merged object to the line that brought it about.
// It reports false if a placeholder's value decides whether there is one.
func (c *check) asWritten(way scope.Way, found finding.Finding, merged object.Document) (finding.Finding, bool) {
	inMerged := found.Path
	found.Path = counterpart(inMerged, merged, c.Object.Content)
	_, isWritten := found.Path.Get(c.Object.Content)
	if inText := object.NewPath("stringData").Join(found.Path[min(1, len(found.Path)):]); !isWritten &&
		found.Path.Within(object.NewPath("data")) {
		if _, isWritten = inText.Get(c.Object.Content); isWritten {
			found.Path = inText
		}
	}
	if i := slices.IndexFunc(c.createErrors, func(own finding.Finding) bool {
		return found.Rule != finding.ImmutableField && (found.Path.Within(own.Path) || own.Path.Within(found.Path))
	}); i >= 0 {
		return c.createErrors[i], true
	}
	if isServerSide(way) && c.seen.isCustom && isNull(merged, inMerged) && isEmptyMap(c.sent, found.Path) {
		return finding.ApplyRefused.At(found.Path, "%s becomes null as it loses its last field", found.Path.Name()).
			WithHint("delete it too, or keep a field in it"), true
	}
	if c.restsOnPlaceholder(found, inMerged, merged) {
		if c.Object.Source != nil {
			c.gaps = c.gaps.Join(placeholder.Gaps(c.Object, found.Path))
		}
		return found, false
	}
	switch {
	case found.Rule == finding.ImmutableField:
		ttl, expires := object.Field[any](c.written, "spec", "ttlSecondsAfterFinished").(int64)
		if expires && ttl <= shortLifetime && c.Kind.Kind == "Job" {
			found.Severity, found.Message = finding.Warning, found.Message+", until the old Job has finished and expired"
		}
		return found, true
	case isServerSide(way) && isNull(c.sent, found.Path) && c.seen.isCustom:
		return finding.ApplyRefused.At(found.Path, "%s is null", found.Path.Name()).WithHint("delete it"), true
	}
	born := finding.ApplyRefused.At(found.Path, "merged with the old object, %s", found.Message)
	born.Detail, born.MergeFault = found.Detail, found.Message
	_, isKept := inMerged.Get(merged)
	switch {
	case isWritten || !isKept:
		return born.WithHint("write out the fields that go with it, or replace the object once with kubectl replace"), true
	case isServerSide(way):
		return born.WithHint("remove %s from the live object first, or replace that once with kubectl replace",
			inMerged.Name()), true
	}
	return born.WithHint("set %s to null, or replace the object once with kubectl replace", inMerged.Name()), true
}

// conclude joins the create's findings and the ways' answers. What only some of the possible ways refuse is a warning.
func (c *check) conclude(answers []answer) (findings []finding.Finding) {
	type identity struct {
		rule          *finding.Rule
		path, message string
	}
	var distinct []finding.Finding
	refused := map[string]bool{} // by path; the server's own warning there says nothing more
	ways, isCertain := map[identity][]string{}, true
	identify := func(found finding.Finding) identity {
		if c.isCreateError(found) {
			found.Message = "" // it may quote a placeholder's sample
		}
		return identity{found.Rule, found.Path.String(), found.Message}
	}
	for _, answer := range answers {
		isCertain = isCertain && finding.HasError(answer.findings)
		for _, found := range answer.findings {
			id := identify(found)
			if ways[id] == nil && !c.isCreateError(found) {
				distinct = append(distinct, found)
				refused[id.path] = refused[id.path] || found.Rule == finding.ApplyRefused
			}
			if !slices.Contains(ways[id], string(answer.way)) {
				ways[id] = append(ways[id], string(answer.way))
			}
		}
	}
	qualify := func(found finding.Finding) finding.Finding {
		named := ways[identify(found)]
		if found.Rule == finding.LostInMerge {
			found.Message = "with " + inProse(named) + ", " + found.Message
		} else if len(named) < len(answers) || found.Rule == finding.ApplyRefused {
			found.Message = "refused by " + inProse(named) + ": " + found.Message
		}
		if found.IsError() && !isCertain {
			if found.Severity = finding.Warning; found.Hint != "" {
				found.Hint += "; or "
			}
			found.Hint += "say with --apply that another way is used"
		}
		return found
	}
	for _, found := range c.Findings {
		switch {
		case found.Rule == finding.ServerWarning && (refused[found.Path.String()] || refused[found.Path.Parent().String()]):
		case c.Old == nil || !c.isCreateError(found) || c.Ignores(found):
			findings = append(findings, found)
		case ways[identify(found)] != nil:
			findings = append(findings, qualify(found))
		case isCertain:
			findings = append(findings, found) // a way that is refused early may not have come to it
		default:
			findings = append(findings, finding.RatchetedValue.At(found.Path, "%s", found.Message).
				WithHint("the update is let through, but a create is not: fix it before the object is made anew"))
		}
	}
	for _, found := range distinct {
		findings = append(findings, qualify(found))
	}
	return findings
}

func inProse(ways []string) string {
	last := len(ways) - 1
	if last == 0 {
		return ways[0]
	}
	return strings.Join(ways[:last], ", ") + " and " + ways[last]
}
