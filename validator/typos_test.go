package validator

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/schemas"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/testenv"
)

var (
	slipSeed      = flag.Uint64("seed", 1, "the seed of the slips")
	slipCount     = flag.Int("slips", 2000, "how many slips to put to a server")
	slipManifests = flag.String("manifests", "../testdata/accuracy/valid/*.yaml",
		"the valid manifests that slips are made in")
)

// Of the refused slips, at least this share must give exactly one error. Some slips do break two rules.
const leastSingleErrors = 0.95

// TestSlipsGetTheServersVerdict holds that an object has an error if and only if a real server refuses it.
func TestSlipsGetTheServersVerdict(t *testing.T) {
	docs := readDocuments(t, *slipManifests)
	c := newComparison(t, testenv.Shared(t, ""), schemas.Newest, docs)
	for _, doc := range docs {
		if c.kindOf(doc) == nil {
			continue
		}
		if said, _ := c.ask(doc, true); said.refusal != "" && !said.undecided {
			t.Errorf("%s is not valid: %s", object.RefOf(doc), said.refusal)
		}
	}
	c.compareSlips(docs, *slipCount)
}

// compareSlips makes slips in those of the documents that the server accepts.
func (c *comparison) compareSlips(docs []object.Document, count int) {
	type target struct {
		doc  object.Document
		path object.Path
	}
	var targets []target
	for _, doc := range docs {
		if c.kindOf(doc) == nil {
			continue
		}
		if said, response := c.ask(doc, true); said.refusal == "" && !c.needsStrictness(response) {
			eachValue(doc, nil, func(path object.Path, _ any) {
				if !slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.namespace"}, path.String()) {
					targets = append(targets, target{doc, path})
				}
			})
		}
	}
	random := rand.New(rand.NewPCG(*slipSeed, uint64(c.set.Release)))
	var refused, caught, single, accepted, alarms int
	for range count {
		at := targets[random.IntN(len(targets))]
		possible := slipsAt(at.doc, at.path)
		slip := possible[random.IntN(len(possible))]
		said, response := c.ask(slip.doc, true)
		errors := withSeverity(response, finding.Error)
		name := fmt.Sprintf("%s, %s %s", object.RefOf(at.doc), at.path, slip.name)
		switch {
		case said.undecided, c.needsStrictness(response):
		case said.refusal == "":
			if accepted++; len(errors) > 0 {
				alarms++
				c.t.Errorf("false alarm on %s: %q", name, errors)
			}
		case len(errors) == 0:
			refused++
			c.t.Errorf("missed %s: %s", name, said.refusal)
		default:
			refused, caught = refused+1, caught+1
			if len(errors) == 1 {
				single++
			}
		}
	}
	c.t.Logf("%s: caught %d of %d, %d of them with one error; %d false alarms on %d", c.set.Release, caught, refused,
		single, alarms, accepted)
	if min(refused, accepted) < count/10 || float64(single) < leastSingleErrors*float64(caught) {
		c.t.Error("too few slips were refused, accepted or given exactly one error")
	}
}

// needsStrictness reports whether a verdict is one that the server, being older than strict validation, cannot judge.
func (c *comparison) needsStrictness(response Response) bool {
	const firstStrictRelease = 25
	return c.set.Release < firstStrictRelease && slices.ContainsFunc(response.Findings, func(found finding.Finding) bool {
		return found.Rule == finding.UnknownField || found.Rule == finding.RemovedField
	})
}

// A slip is a document with one mistake of the hand, which may be harmless.
type slip struct {
	name string
	doc  object.Document
}

func slipsAt(doc object.Document, path object.Path) []slip {
	value, _ := path.Get(doc)
	without := path.Delete(doc)
	slips := []slip{{"left out", without}}
	become := func(values ...any) {
		for _, other := range values {
			slips = append(slips, slip{fmt.Sprintf("as %.40v (%T)", fmt.Sprint(other), other), path.Set(doc, other)})
		}
	}
	if key := path.Last().Key; path.Last().IsIndex {
		list, _ := path.Parent().Get(doc)
		slips = append(slips, slip{"twice", path.Parent().Set(doc, append(slices.Clone(object.Field[[]any](list)), value))})
	} else {
		become(nil)
		slips = append(slips, slip{"misspelt", path.Parent().Child(key+"e").Set(without, value)})
		if above := path.Parent().Parent(); len(path) > 1 && !path.Parent().Last().IsIndex {
			if _, taken := above.Child(key).Get(doc); !taken {
				slips = append(slips, slip{"one level up", above.Child(key).Set(without, value)})
			}
		}
	}
	switch value := value.(type) {
	case bool:
		become(!value, strconv.FormatBool(value))
	case int64:
		become(int64(0), -value-1, value+1<<16, value+1<<32, strconv.FormatInt(value, 10), float64(value)+0.5)
	case string:
		become("", strings.ToUpper(value), value+" ", "1"+value, value+".", value+"/x", strings.Repeat(value, 20), int64(1))
	case []any:
		if become([]any{}); len(value) > 0 {
			become(value[0])
		}
	case map[string]any:
		become(object.Document{}, []any{value})
	}
	return slips
}
