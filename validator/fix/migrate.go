package fix

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

var apiVersionPath = object.NewPath("apiVersion")

func isOldAPI(found finding.Finding) bool {
	return (found.Rule == finding.RemovedAPI || found.Rule == finding.DeprecatedAPI) &&
		slices.Equal(found.Path, apiVersionPath)
}

// migrations returns the changes that move objects from removed and deprecated versions to their successors.
func migrations(now *state) (changes []change) {
	hints := map[object.Location]string{}
	var versions []string
	for _, found := range now.result.Findings {
		if isOldAPI(found) && found.Location != nil && !found.IsInChart {
			hints[*found.Location], versions = found.Hint, append(versions, found.Object.APIVersion)
		}
	}
	v := &validator.Validator{}
	isOld := func(obj *object.Object) bool {
		_, isReported := hints[obj.Source.Locate(apiVersionPath)]
		return isReported && slices.Contains(versions, obj.Ref.APIVersion)
	}
	versions = slices.Compact(slices.Sorted(slices.Values(versions)))
	for _, obj := range now.objects(isOld, versions...) {
		successor, err := now.successor(obj.Ref.APIVersion, obj.Ref.Kind)
		move := func(e *editor) {
			if err != nil {
				e.leave(withAdvice(err, hints[obj.Source.Locate(apiVersionPath)]))
				return
			}
			migrate(e, successor)
		}
		c := objectChange(obj, versionName(obj.Ref), move)
		c.isMove = true
		// What counts is the object that is applied, to which an overlay may have added.
		wanted := editor{doc: obj.Content}
		if move(&wanted); wanted.err == nil {
			wanted.leave(now.refuses(v, wanted.doc))
		}
		if wanted.err != nil {
			c.edit = declined("%w", wanted.err)
		} else if obj.Unit != "" {
			c.confirm = expectBuilt(obj.Unit, wanted.doc)
		}
		changes = append(changes, c)
	}
	return oncePerPlace(changes)
}

func withAdvice(err error, hint string) error {
	if errors.Is(err, errNoSuccessor) && hint != "" {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return err
}

func migrate(e *editor, successor string) {
	old := object.RefOf(e.content())
	if convert := conversions[old.Kind]; convert != nil {
		convert(e, old.APIVersion, successor)
	}
	e.set(successor, apiVersionPath)
}

var errNoSuccessor = errors.New("no other version of it is served")

// successor returns the newest version that every target serves in place of the given one.
func (s *state) successor(apiVersion, kind string) (string, error) {
	if !schemas.IsBuiltInGroup(schemas.API{APIVersion: apiVersion}.Group()) {
		return "", errors.New("only its own project knows how the versions of a custom resource differ")
	}
	err := errNoSuccessor
	for _, set := range s.sets {
		candidate := upgrade.Successor(set, apiVersion, kind)
		if candidate == nil {
			continue
		}
		lacking := slices.IndexFunc(s.sets, func(other *schemas.Set) bool {
			served, _ := other.Lookup(candidate.APIVersion, kind)
			return served == nil || !served.Served()
		})
		if lacking < 0 {
			return candidate.APIVersion, nil
		}
		err = fmt.Errorf("its successor %s is not served by Kubernetes %s", candidate.APIVersion, s.sets[lacking].Release)
	}
	return "", err
}

// refuses returns the first fault in a moved object that a later round cannot fix.
func (s *state) refuses(v *validator.Validator, doc object.Document) error {
	for _, set := range s.sets {
		response := v.ValidateOn(s.ctx, set, validator.Request{Object: object.New(doc)})
		if response.Incomplete != nil {
			return errors.New("the result could not be checked: " + response.Incomplete[0].Reason)
		}
		for _, found := range response.Findings {
			if found.Severity == finding.Error && found.Fix == nil {
				return fmt.Errorf("%s would refuse it at %s: %s", found.Object.APIVersion, found.Path, found.Message)
			}
		}
	}
	return nil
}

// oncePerPlace joins the changes that several overlays ask of one base. All of them must confirm it.
func oncePerPlace(changes []change) (joined []change) {
	first := map[object.Location]int{}
	for _, c := range changes {
		i, seen := first[c.at]
		if !seen {
			first[c.at], joined = len(joined), append(joined, c)
			continue
		}
		joined[i].uses = append(joined[i].uses, c.uses...)
		if earlier := joined[i].confirm; earlier != nil && c.confirm != nil {
			joined[i].confirm = func(later *state) error { return cmp.Or(earlier(later), c.confirm(later)) }
		} else if earlier != nil {
			joined[i] = c // this overlay cannot take the change
		}
	}
	return joined
}

// expectBuilt checks that Kustomize builds what is expected once a base has been edited.
// It may not: a patch that names the old version, or a field that moved, stops matching.
func expectBuilt(overlay string, wanted object.Document) func(*state) error {
	return func(later *state) error {
		if slices.ContainsFunc(later.built()[overlay], func(built *object.Object) bool {
			return built.Ref == object.RefOf(wanted) && reflect.DeepEqual(built.Content, wanted)
		}) {
			return nil
		}
		return fmt.Errorf("the overlay %s would then build something else: move it together with its patches", overlay)
	}
}
