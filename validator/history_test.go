package validator

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

const historyExamples = "../testdata/accuracy/history/*.yaml"

// TestHistoryOnTheNewestRelease is the part of TestE2EHistory that needs no old server.
func TestHistoryOnTheNewestRelease(t *testing.T) {
	docs := readDocuments(t, historyExamples)
	newComparison(t, testenv.Shared(t, ""), schemas.Newest, docs).compareExamples(docs)
}

// compareExamples holds the response, the dropped fields, the warnings and the stored form against the server's.
// Documents go as Karmada sends them, because not every release has strict validation.
func (c *comparison) compareExamples(docs []object.Document) {
	for _, doc := range docs {
		if c.kindOf(doc) == nil {
			continue
		}
		said, response := c.ask(doc, false)
		var faults []string
		switch {
		case said.undecided && said.refusal != "":
			faults = []string{"the server gives no verdict: " + said.refusal}
		case response.Incomplete != nil:
			faults = []string{"incomplete: " + response.Incomplete[0].Reason}
		case finding.HasError(response.Findings) != (said.refusal != ""):
			faults = []string{fmt.Sprintf("the server says %q, and fleetvet %q", said.refusal,
				withSeverity(response, finding.Error))}
		case said.refusal == "" && !said.undecided:
			faults = slices.Concat(droppedFaults(doc, said, response), warningFaults(said, response),
				c.storedFaults(doc, said, response))
		}
		for _, fault := range faults {
			c.t.Errorf("%s: %s: %s", c.set.Release, object.RefOf(doc), fault)
		}
	}
}

func isScalar(value any) bool {
	switch value.(type) {
	case nil, map[string]any, []any:
		return false
	}
	return true
}

func droppedFaults(doc object.Document, said answer, response Response) (faults []string) {
	dropped := slices.DeleteFunc(slices.Clone(response.Findings), func(found finding.Finding) bool {
		return found.Rule != finding.DroppedField
	})
	eachValue(doc, nil, func(path object.Path, value any) {
		kept, isKept := path.Get(said.stored)
		isReported := slices.ContainsFunc(dropped, func(found finding.Finding) bool {
			return path.Within(found.Path) || found.Path.Within(path.Parent())
		})
		switch {
		case !isKept && !isReported && isScalar(value) && value != false && value != int64(0):
			faults = append(faults, fmt.Sprintf("%s is dropped without a warning", path))
		case isKept && (!isScalar(value) || kept == value) && slices.ContainsFunc(dropped, func(found finding.Finding) bool {
			return slices.Equal(path, found.Path)
		}):
			faults = append(faults, fmt.Sprintf("%s is said to be dropped, and is kept", path))
		}
	})
	return faults
}

var (
	// otherRules matches the server's warnings that are not server-warning findings.
	otherRules = regexp.MustCompile(`unknown field|is deprecated in v1\.\d+\+`)
	// alwaysTrue matches the warnings that hold on releases whose servers did not give them yet.
	alwaysTrue = regexp.MustCompile(`non-standard IP|IPv6 address|CIDR value|DNS label is recommended|` +
		`kubernetes.io/ingress.class|duplicate port|TZ or CRON_TZ|configSource|has no sources`)
)

func warningFaults(said answer, response Response) (faults []string) {
	warnings := slices.DeleteFunc(slices.Clone(said.warnings), otherRules.MatchString)
	if len(warnings) > 0 && len(withSeverity(response, finding.Warning)) == 0 {
		faults = append(faults, fmt.Sprintf("only the server warns: %s", warnings))
	}
	for _, found := range response.Findings {
		if found.Rule == finding.ServerWarning && len(warnings) == 0 && !alwaysTrue.MatchString(found.Message) {
			faults = append(faults, "only fleetvet warns: "+found.Message)
		}
	}
	return faults
}

// madeUp matches the fields that storage, admission or a cluster's network fill in.
var madeUp = regexp.MustCompile(`^(status|metadata\.(uid|generation|creationTimestamp|managedFields|` +
	`resourceVersion|finalizers|selfLink)|spec\.(tolerations|taints|username|groups|uid|extra|clusterIPs?|` +
	`ipFamil\w+))\b|[nN]odePort$|job-tracking`)

// unpredicted matches the stored values that old releases derive from a field which they then drop,
// and a node's configSource, which the imported code drops.
var unpredicted = regexp.MustCompile(`\.procMount$|^spec\.backoffLimit$|configSource`)

func (c *comparison) storedFaults(doc object.Document, said answer, response Response) (faults []string) {
	predicted := must(c.validator.StoredForm(doc, response))(c.t)
	if predicted["apiVersion"] != doc["apiVersion"] {
		return nil // it is stored in another version than the server answers in
	}
	scalars := func(stored object.Document) (lines []string) {
		eachValue(stored, nil, func(path object.Path, value any) {
			if isScalar(value) && !madeUp.MatchString(path.String()) && !unpredicted.MatchString(path.String()) {
				lines = append(lines, strings.ReplaceAll(fmt.Sprint(path, "=", value),
					object.Field[string](stored, "metadata", "uid"), "UID"))
			}
		})
		return lines
	}
	ours, theirs := sets.New(scalars(predicted)...), sets.New(scalars(said.stored)...)
	if !ours.Equal(theirs) {
		faults = append(faults, fmt.Sprintf("only fleetvet stores %q, and only the server %q",
			sets.List(ours.Difference(theirs)), sets.List(theirs.Difference(ours))))
	}
	return faults
}
