package render_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/fleetvet/fleetvet/validator/manifest"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source/render"
	"github.com/fleetvet/fleetvet/validator/testenv/sourcetest"
)

func TestSourcesLeadToWhereAValueIsWritten(t *testing.T) {
	text := sourcetest.Must(os.ReadFile("testdata/release.yaml"))(t)
	written := manifest.Parse("release.yaml", text, nil)[0].Source
	values := render.Within(written, object.NewPath("spec", "values"))
	chart := render.Pinned(written, object.NewPath("spec", "chart"))
	redirected := func(downloaded string) object.Source {
		return render.Redirected(values, func(file string) object.Source {
			return map[string]object.Source{downloaded: chart}[file]
		})
	}
	const (
		inValues = `starts 6, at release.yaml:7:5 as "spec.values.replicas", literal "010", ignored false`
		atChart  = `starts 5, at release.yaml:5:3 as "", literal "", ignored true`
	)
	for name, c := range map[string]struct {
		source object.Source
		want   string
	}{
		"within":         {values, inValues},
		"pinned":         {chart, atChart},
		"redirected":     {redirected("release.yaml"), atChart},
		"not redirected": {redirected("other.yaml"), inValues},
	} {
		replicas := object.NewPath("replicas")
		at, path := c.source.Trace(replicas)
		literal, _ := c.source.Literal(replicas)
		got := fmt.Sprintf("starts %d, at %s as %q, literal %q, ignored %t", c.source.Start().Line, at, path, literal,
			c.source.Ignores("unknown-field", replicas))
		if got != c.want || c.source.Locate(replicas) != at {
			t.Errorf("%s: %s, located at %s; want %s", name, got, c.source.Locate(replicas), c.want)
		}
	}
}
