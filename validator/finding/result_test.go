package finding

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fleetvet/fleetvet/validator/object"
)

func TestResultMergesWhatRepeats(t *testing.T) {
	old, newer := TargetRef{Version: "1.9"}, TargetRef{Version: "1.10"}
	on := func(found Finding, line int, target TargetRef) Finding {
		found.Location, found.Targets = &object.Location{File: "a.yaml", Line: line}, []TargetRef{target}
		return found
	}
	wrong, repeated := WrongType.At(nil, "wrong"), RepeatedKey.At(nil, "repeated")
	collector := Collector{Ignore: func(found Finding) bool { return found.Rule == UnknownField }}
	collector.Add(on(wrong, 10, newer), on(repeated, 9, old), on(wrong, 10, old), on(wrong, 10, old))
	collector.Add(UnknownField.At(nil, "unknown"))
	for _, file := range []string{"b.yaml", "a.yaml", "b.yaml"} {
		collector.AddGaps(Gaps{Incomplete: []Gap{{Source: "Widget", Reason: "no schema", Objects: 1, Files: []string{file}}}})
	}
	result := collector.Result()
	if want := (Totals{Errors: 1, Warnings: 1, Ignored: 1}); result.Summary != want {
		t.Fatalf("the summary is %+v, want %+v", result.Summary, want)
	}
	if last := result.Findings[1]; last.Rule != WrongType || !slices.Equal(last.Targets, []TargetRef{old, newer}) {
		t.Errorf("the last finding is %+v", last)
	}
	want := []Gap{{Source: "Widget", Reason: "no schema", Objects: 3, Files: []string{"a.yaml", "b.yaml"}}}
	if !reflect.DeepEqual(result.Incomplete, want) || result.Skipped == nil {
		t.Errorf("the gaps are %+v and %#v", result.Incomplete, result.Skipped)
	}
}

func TestChangesAreInOrderAndOnce(t *testing.T) {
	want := []Change{{Cluster: "a", Action: Added}, {Cluster: "a", Action: Removed}, {Cluster: "b", Action: Added}}
	var collector Collector
	for _, i := range []int{2, 1, 0, 1} {
		collector.AddChange(want[i])
	}
	if got := collector.Result().Changes; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSuggestions(t *testing.T) {
	for word, want := range map[string]string{"replica": "replicas", "PAUSED": "paused", "cat": "bat", "image": ""} {
		if got := Closest(word, []string{"replicas", "paused", "hat", "bat"}); got != want {
			t.Errorf("the closest to %s is %q, want %q", word, got, want)
		}
	}
	for word, want := range map[string]bool{"tlsroute": true, "TSLRoute": true, "TLSRoutes": true, "TCPRoute": false} {
		if IsTypo(word, "TLSRoute") != want {
			t.Errorf("%s: want %v", word, want)
		}
	}
}

func TestQuoteCutsBetweenCharacters(t *testing.T) {
	if got, want := Quote(strings.Repeat("名", 81)), `"`+strings.Repeat("名", 80)+`…"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
