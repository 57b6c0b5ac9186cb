package report

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

var (
	web    = object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	member = finding.TargetRef{Cluster: "ap", Version: "1.29"}
)

// fullResult sets every field of a result, with text wherever a user's words can stand.
func fullResult(text string) finding.Result {
	collector := finding.Collector{ListChecked: true}
	obj := web
	obj.Name = text
	found := finding.Finding{
		Rule: finding.WrongType, Severity: finding.Error, Message: text, Hint: text, Object: obj,
		Path:     object.NewPath("spec", text),
		Location: &object.Location{File: text, Line: 18, Column: 11}, Targets: []finding.TargetRef{member},
		Onset:    finding.OnUpgrade,
		Override: &finding.Override{Kind: "OverridePolicy", Namespace: "shop", Name: text, Path: object.NewPath("spec")},
		Origin:   &finding.Provenance{Type: finding.HelmRelease, Name: text},
	}
	collector.Add(found, finding.Finding{Rule: finding.RepeatedKey, Severity: finding.Warning, Message: text, Object: web})
	found.HasIgnoreComment = true
	collector.Add(found)
	collector.AddChange(finding.Change{
		Cluster: text, Object: obj, Action: finding.Changed, Location: found.Location,
		Diff: "@@ -1 +1 @@\n " + strings.ReplaceAll(text, "\n", "\n ") + "\n",
	})
	collector.Check(finding.Checked{Object: obj, File: "web.yaml"})
	collector.Check(finding.Checked{Object: object.Ref{Kind: "Service", Name: "fine"}, File: "web.yaml"})
	collector.Skip(text, text)
	collector.Incomplete(text, text)
	collector.Deliver(finding.TargetRef{Cluster: text, Version: "1.29"}, 2)
	collector.Upgrade(finding.Upgrade{
		TargetRef: finding.TargetRef{Cluster: text, Version: "1.29"}, Newest: "1.31", Obstacle: text,
	})
	return collector.Result()
}

func written(t *testing.T, format string, result finding.Result, options Options) string {
	t.Helper()
	var text strings.Builder
	if err := Write(&text, format, result, options); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func decoded(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestJSONFitsItsPublishedSchema(t *testing.T) {
	published, err := os.ReadFile("../docs/report.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	// Closed here, so that a field that the schema does not describe fails.
	schema := jsonschema.MustCompileString("report",
		strings.ReplaceAll(string(published), `"properties":`, `"additionalProperties": false, "properties":`))
	for _, result := range []finding.Result{fullResult("text"), new(finding.Collector).Result()} {
		if err := schema.Validate(decoded(t, written(t, "json", result, Options{}))); err != nil {
			t.Errorf("%#v", err)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "::error::a\n::error::b\r ##[error]c \x1b[2J\u009b\u202e</failure>]]>&%0A,line=1 ::error::d"
	for _, format := range Formats {
		for _, width := range []int{0, 20, 80, 160} {
			report := written(t, format, fullResult(text), Options{Width: width})
			commands := len(regexp.MustCompile(`(?m)^\s*::`).FindAllString(report, -1))
			if want := map[string]int{"github": 3}[format]; commands != want ||
				strings.ContainsAny(report, "\r\x1b\u009b\u202e") || strings.Contains(report, "##[") {
				t.Errorf("%s at %d columns has %d commands, or other text that is acted on:\n%q", format, width, commands, report)
				break
			}
		}
	}
	first := object.Field[[]any](decoded(t, written(t, "json", fullResult(text), Options{})), "findings")[0]
	if got := object.Field[string](first, "message"); got != text {
		t.Errorf("JSON gives back %q", got)
	}
	if err := xml.Unmarshal([]byte(written(t, "junit", fullResult(text), Options{})), &junitReport{}); err != nil {
		t.Error(err)
	}
}

func TestTableGroupsAndFits(t *testing.T) {
	var collector finding.Collector
	const file = "clusters/production/europe/shop/frontend/deployments/pods.yaml"
	for i := range 200 {
		found := finding.WrongType.At(object.NewPath(strings.Fields(strings.Repeat("template ", 20))...), "%s",
			strings.Repeat("a long message ", 12))
		found.Object, found.Location = object.Ref{Kind: "Pod", Name: fmt.Sprint("名前-", i)},
			&object.Location{File: file, Line: i + 1, Column: 3}
		collector.Add(found)
	}
	for _, columns := range []int{40, 80, 160} {
		table := written(t, "table", collector.Result(), Options{Width: columns})
		if strings.Count(table, "[wrong-type]") != 1 || !strings.Contains(table, "200 in all") ||
			!strings.Contains(table, file+":1:3") {
			t.Errorf("at %d columns:\n%s", columns, table)
		}
		for line := range strings.SplitSeq(table, "\n") {
			if width(line) > columns && (columns > 40 || !strings.Contains(line, file)) {
				t.Errorf("over %d columns: %s", columns, line)
			}
		}
		colored := written(t, "table", collector.Result(), Options{Width: columns, Color: true})
		if colored == table || regexp.MustCompile("\x1b[^m]*m").ReplaceAllString(colored, "") != table {
			t.Errorf("colour must change nothing else:\n%s", colored)
		}
	}
}

func TestJUnitCases(t *testing.T) {
	for warningsFail, failures := range map[bool]int{false: 1, true: 2} {
		var report junitReport
		if err := xml.Unmarshal([]byte(written(t, "junit", fullResult("a"), Options{WarningsFail: warningsFail})),
			&report); err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, c := range report.Suite.Cases {
			names = append(names, c.Name)
		}
		if want := []string{"Service fine", "Deployment shop/a", "Deployment shop/web", "a", "a #2"}; !slices.Equal(names,
			want) {
			t.Errorf("cases %q, want %q", names, want)
		}
		if want := (junitCounts{Tests: 5, Failures: failures, Errors: 1, Skipped: 1}); report.junitCounts != want {
			t.Errorf("counts %+v, want %+v", report.junitCounts, want)
		}
	}
}

func TestJUnitPassesOnlyWhatPassed(t *testing.T) {
	collector := finding.Collector{ListChecked: true}
	for _, name := range []string{"ap", "dc", "eu"} {
		collector.Check(finding.Checked{Object: web, Cluster: name})
	}
	found := finding.WrongType.At(nil, "[[ATTACHMENT|notes.txt]]")
	found.Object, found.Targets = web,
		[]finding.TargetRef{member, {Cluster: "eu", Version: "1.29"}, {Cluster: "eu", Version: "1.30"}}
	collector.Add(found)
	collector.Check(finding.Checked{
		Object: object.Ref{APIVersion: "example.com/v1", Kind: "Widget", Name: "a"}, Cluster: "lab",
	})
	collector.Incomplete("example.com/v1 Widget", "no schema")
	text := written(t, "junit", collector.Result(), Options{})
	var report junitReport
	if err := xml.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	var passed []string
	for _, c := range report.Suite.Cases {
		if cmp.Or(c.Failure, c.Error, c.Skipped) == nil {
			passed = append(passed, c.Class)
		}
	}
	counts := junitCounts{Tests: 5, Failures: 2, Errors: 1, Skipped: 1}
	if !slices.Equal(passed, []string{"dc"}) || report.junitCounts != counts || strings.Count(text, "[wrong-type]") != 2 ||
		strings.Contains(text, "[[ATTACHMENT") {
		t.Errorf("want two failures, a pass on dc alone, and no attachment:\n%s", text)
	}
}

func TestSARIFKeepsToGitHubsLimits(t *testing.T) {
	findings := slices.Repeat([]finding.Finding{finding.RepeatedKey.At(nil, "a warning")}, 25_000)
	run := newSARIF(finding.Result{Findings: append(findings, finding.WrongType.At(nil, "write {0}"))}, Options{}).Runs[0]
	if len(run.Results) != 25_000 || run.Results[0].Message.Text != "write {{0}}" {
		t.Errorf("%d results that start with %+v, want 25,000 and the error with its braces doubled", len(run.Results),
			run.Results[0])
	}
	if notes := run.Invocations[0].Notifications; len(notes) != 1 ||
		!strings.HasPrefix(notes[0].Message.Text, "left out: 1 finding:") {
		t.Errorf("the notifications are %+v, want one for what is left out", notes)
	}
	for _, rule := range run.Tool.Driver.Rules {
		if slices.Contains([]string{rule.ID, rule.Short.Text, rule.Full.Text, rule.Help.Text}, "") ||
			len([]rune(rule.Short.Text)) > 1024 || len([]rune(rule.Full.Text)) > 1024 {
			t.Errorf("a text is empty or too long in %+v", rule)
		}
	}
}

func TestLogStaysText(t *testing.T) {
	var log strings.Builder
	Log(&log, "a\x1b[2J\n\t::error::b ##[c")
	if want := `a\x1b[2J` + "\n" + `  \::error::b ##\[c` + "\n"; log.String() != want {
		t.Errorf("got %q, want %q", log.String(), want)
	}
}

func TestSARIFResults(t *testing.T) {
	runOf := func(result finding.Result) sarifRun {
		var log sarifLog
		if err := json.Unmarshal([]byte(written(t, "sarif", result, Options{RepositoryPath: func(file string) string {
			return "deploy/" + file
		}})), &log); err != nil {
			t.Fatal(err)
		}
		return log.Runs[0]
	}
	result := fullResult("a b.yaml")
	run := runOf(result)
	for i, uri := range []string{"cluster/shop/Deployment/web", "deploy/a%20b.yaml"} {
		if got := run.Results[i]; got.Locations[0].Physical.Artifact.URI != uri ||
			run.Tool.Driver.Rules[got.RuleIndex].ID != got.RuleID {
			t.Errorf("result %d is %+v, want it at %s", i, got, uri)
		}
	}
	if run.Invocations[0].Successful {
		t.Error("an incomplete run counts as successful")
	}
	result.Findings[1].Location.Line++
	if !reflect.DeepEqual(runOf(result).Results[1].Fingerprints, run.Results[1].Fingerprints) {
		t.Error("an alert loses its identity when its line moves")
	}
}

func TestAnnotationEscapes(t *testing.T) {
	const want = "::error file=a%2Cb%3A5%25,line=18,col=11,title=wrong-type::Deployment shop/a,b:5%25: a,b:5%25%0Afield: "
	if got := written(t, "github", fullResult("a,b:5%"), Options{}); !strings.Contains(got, "\n"+want) {
		t.Errorf("got\n%s\nwant a line that starts with\n%s", got, want)
	}
}
