package limits_test

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/fleetvet/fleetvet/schemas/limits"
)

func TestAliasesAreMeasured(t *testing.T) {
	for _, c := range []struct {
		file      string
		limit     limits.Aliases
		isRefused bool
	}{
		{"aliases.yaml", limits.Aliases{MaxValues: 30, MaxSize: 100}, false},
		{"aliases.yaml", limits.Aliases{MaxValues: 29, MaxSize: 100}, true},
		{"aliases.yaml", limits.Aliases{MaxValues: 30, MaxSize: 10}, true},
		{"patch.yaml", limits.Aliases{}, false},
		{"patch.yaml", limits.Aliases{MaxValues: 7, MaxSize: 100, InStrings: true}, true},
		{"cycle.yaml", *limits.ManifestAliases(), true},
		{"plain.yaml", limits.Aliases{InStrings: true}, false},
	} {
		text, err := os.ReadFile("testdata/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		if err := c.limit.CheckText(text); (err != nil) != c.isRefused {
			t.Errorf("%s under %+v: %v, want refused = %t", c.file, c.limit, err, c.isRefused)
		}
		if got := limits.MayHaveAliases(text); got != (c.file != "plain.yaml") {
			t.Errorf("MayHaveAliases(%s) = %t", c.file, got)
		}
	}
}

func TestOnlyRegularFilesWithinTheLimitAreRead(t *testing.T) {
	const file, want = "testdata/cycle.yaml", "a: &a [*a]\n"
	if text, err := limits.ReadFile(file, int64(len(want))); string(text) != want || err != nil {
		t.Errorf("a file of just the limit gives %q, %v", text, err)
	}
	if _, err := limits.ReadFile(file, int64(len(want))-1); !errors.As(err, new(limits.Error)) {
		t.Errorf("a file over the limit gives %v", err)
	}
	if _, err := limits.ReadArgument("testdata", 1<<20); !errors.Is(err, limits.ErrNotRegular) {
		t.Errorf("a folder gives %v", err)
	}
	if _, err := limits.ReadFile("testdata/absent.yaml", 1<<20); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}
