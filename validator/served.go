package validator

import (
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/placeholder"
	"github.com/fleetvet/fleetvet/validator/scope"
	"github.com/fleetvet/fleetvet/validator/upgrade"
)

type kindOnRelease struct {
	kind    *schemas.Kind
	release schemas.Release
}

func (v *validation) api() schemas.API {
	return schemas.API{APIVersion: v.ref.APIVersion, Kind: v.ref.Kind}
}

func (v *validation) deprecation(set *schemas.Set, kind *schemas.Kind) []finding.Finding {
	if v.Stored {
		return nil // the version that an object is listed by says nothing of how it was applied
	}
	known := v.deprecations.Get(kindOnRelease{kind, set.Release}, func() []finding.Finding {
		if found, isDeprecated := upgrade.Deprecated(set, kind); isDeprecated {
			return []finding.Finding{found}
		}
		return nil
	})
	if known == nil {
		return nil
	}
	return []finding.Finding{v.withMigration(set, known[0])}
}

// unserved is the response to a kind that the target lacks.
func (v *validation) unserved(set *schemas.Set, kind *schemas.Kind) (response Response) {
	found, isWrong := upgrade.Unserved(set, v.api(), kind)
	current := set.Preferred(v.ref.Group(), v.ref.Kind)
	if v.RemovalsOnly && kind == nil && current != nil && current.Custom != nil {
		// The version was once applied, so it is no typo.
		found = finding.RemovedAPI.At(found.Path, "%s is not served: its CRD no longer has that version", v.api()).
			WithHint("use %s", current.APIVersion)
	}
	switch {
	case v.RemovalsOnly && (!isWrong || found.Rule == finding.UnknownKind):
		return response
	case !isWrong:
		return v.withoutSchema(set)
	case v.Stored && upgrade.Successor(set, v.ref.APIVersion, v.ref.Kind) != nil:
		return response // the server converts what it stores
	}
	if found = v.withMigration(set, found); found.Rule == finding.DisabledAPI && !set.Live && v.scope.Enabling != nil {
		if file := v.scope.Enabling(v.ref.APIVersion); file != "" {
			found.Severity, found.Hint = finding.Warning, "see that "+file+", which turns it on, is for this cluster"
		}
	}
	if !found.IsError() || v.Options.Ignores != nil && v.Options.Ignores(found) {
		response = v.asIfServed(set, kind)
	}
	response.Findings = append(response.Findings, found)
	return response
}

// withoutSchema is for a kind that may have a CRD. A typo for a kind that has a schema is never merely skipped.
func (v *validation) withoutSchema(set *schemas.Set) Response {
	meant, group := upgrade.Closest(set, v.api()), v.ref.Group()
	isTypo := meant != nil && finding.IsTypo(v.ref.Kind, meant.Kind) &&
		(finding.IsTypo(group, meant.Group()) || !strings.Contains(group, "."))
	advice := "no schema: add its CRD to the input, or give --schema-location, --context or --fetch"
	switch kind, err := v.inCRDCatalog(set); {
	case kind != nil:
		return v.byCRDCatalog(set, kind)
	case err != nil:
		advice = "no schema: add its CRD to the input, since the CRDs catalog failed: " + err.Error()
	}
	switch applier := v.meantApplier(); {
	case applier != "" && !isTypo:
		return v.unchecked("%s; or did you mean %s?", advice, applier)
	case v.IgnoreMissingSchemas && !isTypo:
		return v.skipped()
	case meant != nil:
		return v.unchecked("%s; or did you mean %s?", advice, meant)
	}
	return v.unchecked("%s", advice)
}

func (v *validation) skipped() Response {
	return Response{Gaps: finding.Gaps{Skipped: v.kindGap("no schema"), NoSchema: true}}
}

// asIfServed checks the rest of a document whose unserved API the user ignores, on the last release that has the API.
func (v *validation) asIfServed(set *schemas.Set, kind *schemas.Kind) Response {
	if releases := schemas.CatalogReleases(v.ref.APIVersion, v.ref.Kind); kind == nil && len(releases) > 0 {
		set = schemas.Catalog(releases[len(releases)-1])
		kind, _ = set.Lookup(v.ref.APIVersion, v.ref.Kind)
	}
	if kind == nil {
		return v.skipped()
	}
	return v.served(set, kind)
}

// withMigration adds to a finding about an old apiVersion which fields its successor would refuse.
func (v *validation) withMigration(set *schemas.Set, found finding.Finding) finding.Finding {
	successor := upgrade.Successor(set, v.ref.APIVersion, v.ref.Kind)
	isBare := v.RemovalsOnly && v.ref.Name == "" // a field manager's record holds no values
	if successor == nil || found.Rule == finding.UnknownKind || isBare {
		return found
	}
	doc := object.NewPath("apiVersion").Set(v.doc, successor.APIVersion)
	moved := v.newValidation(v.ctx, &scope.Scope{Way: scope.Create}, Request{Object: object.New(doc)}, doc)
	moved.keepsCascading = true
	response := moved.served(set, successor)
	var fields []string
	for _, other := range response.Findings {
		if other.IsError() && (other.IsAboutKey() || !placeholder.At(doc, other.Path)) {
			fields = append(fields, other.Path.Pattern())
		}
	}
	switch slices.Sort(fields); {
	case len(fields) > 0:
		found.Hint += ", and change " + strings.Join(slices.Compact(fields), ", ")
	case response.Incomplete == nil && !finding.HasError(response.Findings):
		found.Hint += ", under which the object is valid as it stands"
	}
	return found
}
