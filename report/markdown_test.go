package report

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

func writtenDiff(t *testing.T, format string, result finding.Result) string {
	t.Helper()
	var text strings.Builder
	if err := WriteDiff(&text, format, result, Options{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestLayouts(t *testing.T) {
	var collector finding.Collector
	at := &object.Location{File: "web.yaml", Line: 1, Column: 1}
	claim := object.Ref{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data"}
	const scaled = "@@ -5,2 +5,2 @@\n spec:\n-  replicas: 2\n+  replicas: 3\n"
	collector.AddChange(finding.Change{Cluster: "staging", Object: web, Action: finding.Added, Location: at})
	collector.AddChange(finding.Change{Cluster: "prod", Object: claim, Action: finding.Removed})
	collector.AddChange(finding.Change{Cluster: "prod", Object: web, Action: finding.Changed, Location: at, Diff: scaled})
	collector.Incomplete("charts/db", "it cannot be rendered")
	for file, got := range map[string]string{
		"diff.txt": writtenDiff(t, "table", collector.Result()),
		"diff.md":  writtenDiff(t, "markdown", collector.Result()),
		"check.md": written(t, "markdown", fullResult("text"), Options{}),
	} {
		if want, err := os.ReadFile("testdata/" + file); got != string(want) {
			t.Errorf("%s (%v) should be:\n%s", file, err, got)
		}
	}
}

func TestUsersTextIsOnlyCodeInMarkdown(t *testing.T) {
	for _, text := range []string{
		"USER @octocat #1 <img src=x> [a](http://example.com) | **b** :tada: \\",
		"`USER`", "`` USER ` USER", "\n```\nUSER\n````\n# USER", strings.Repeat("`", 300) + "\nUSER",
	} {
		result := fullResult(text)
		for _, report := range []string{written(t, "markdown", result, Options{}), writtenDiff(t, "markdown", result)} {
			var html strings.Builder
			err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(report), &html)
			outside := regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(html.String(), "")
			if err != nil || strings.Contains(outside, "USER") || !strings.Contains(html.String(), "USER") {
				t.Errorf("error %v, or text outside code:\n%s", err, &html)
			}
		}
	}
}

func TestDiffsAreSafeInLogs(t *testing.T) {
	for _, format := range DiffFormats {
		report := writtenDiff(t, format, fullResult("::error::a\n::error::b\r ##[error]c \x1b[2J"))
		if regexp.MustCompile(`(?m)^\s*::|##\[|[\r\x1b]`).MatchString(report) {
			t.Errorf("%s has text that is acted on:\n%q", format, report)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	const many = 3000
	var collector finding.Collector
	for i := range many {
		collector.Add(finding.RepeatedKey.At(nil, "warning %d %s", i, strings.Repeat("名", 20)))
		added := object.Ref{Kind: "Pod", Name: fmt.Sprint(i)}
		collector.AddChange(finding.Change{Cluster: fmt.Sprint("a", i%500), Object: added, Action: finding.Added})
	}
	collector.Add(finding.WrongType.At(nil, "the error %s", strings.Repeat("long ", 50_000)))
	collector.AddChange(finding.Change{Cluster: "z", Object: web, Action: finding.Removed})
	for report, want := range map[string]struct{ shown, item, label string }{
		written(t, "markdown", collector.Result(), Options{}): {"the error", "`warning ", "warnings"},
		writtenDiff(t, "markdown", collector.Result()):        {"**removed**", "**added**", "added"},
	} {
		note := fmt.Sprintf("comment:** %d %s", many-strings.Count(report, want.item), want.label)
		if len(report) > 65_536 || len(report) < 60_000 || !strings.Contains(report, want.shown) ||
			!strings.Contains(report, note) {
			t.Errorf("%d bytes, want %q and %q; it ends:\n%s", len(report), want.shown, note, report[len(report)-300:])
		}
	}
}

func TestLongDiffsLeaveRoomForEveryName(t *testing.T) {
	var collector finding.Collector
	long := strings.Repeat("+"+strings.Repeat("x", 99)+"\n", 200)
	for i := range 20 {
		collector.AddChange(finding.Change{Object: object.Ref{Name: fmt.Sprint(i)}, Action: finding.Changed, Diff: long})
	}
	report := writtenDiff(t, "markdown", collector.Result())
	if len(report) > 65_536 || strings.Count(report, "**changed**") != 20 ||
		strings.Count(report, "and 50 more lines") != 4 || !strings.Contains(report, "comment:** 16 diffs.") {
		t.Errorf("%d bytes, which end:\n%s", len(report), report[len(report)-600:])
	}
}
