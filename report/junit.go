package report

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []*junitCase `xml:"testcase"`
}

// A junitCase is an object, a document that is none, or a gap.
// It has at most one failure, since Jenkins reads no more.
type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Time    int           `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`

	findings []finding.Finding
	// unchecked is the reason of a gap that covers the object, which so has not passed.
	unchecked string
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func writeJUnit(w io.Writer, result finding.Result, options Options) error {
	suite := junitSuite{Name: "fleetvet"}
	uses := map[string]int{}
	add := func(source, name, file string) *junitCase {
		// GitLab keeps only the first case of a name, and Jenkins cuts a class name at its last dot.
		if uses[name]++; uses[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, uses[name])
		}
		c := &junitCase{
			Class: Plain(strings.ReplaceAll(cmp.Or(source, "cluster"), ".", "_")), Name: Plain(name), File: Plain(file),
		}
		suite.Cases = append(suite.Cases, c)
		return c
	}
	cases := caseIndex{byFile: map[finding.Checked]*junitCase{}, byObject: map[object.Ref][]*junitCase{}}
	gaps := map[string]string{}
	for _, gap := range slices.Concat(result.Skipped, result.Incomplete) {
		gaps[gap.Source] = gap.Reason
	}
	for _, checked := range result.Checked {
		c := add(cmp.Or(checked.File, checked.Cluster), checked.Object.String(), checked.File)
		c.unchecked = cmp.Or(gaps[checked.Object.APIVersion+" "+checked.Object.Kind], gaps[checked.Object.String()])
		cases.put(checked, c)
	}
	for _, found := range result.Findings {
		subjects := subjectsOf(found)
		if key := subjects[0]; cases.find(subjects) == nil {
			cases.byFile[key] = add(cmp.Or(key.File, key.Cluster), cmp.Or(found.Object.String(), key.File, found.Rule.ID),
				key.File)
		}
		for _, c := range cases.find(subjects) {
			c.findings = append(c.findings, found)
		}
	}
	for _, c := range suite.Cases {
		if c.conclude(options.WarningsFail); c.Failure != nil {
			suite.Failures++
		} else if c.unchecked != "" {
			reason := "not fully checked: " + Plain(c.unchecked)
			c.Skipped = &junitOutcome{Message: reason, Text: reason}
			suite.Skipped++
		}
	}
	for _, gap := range result.Incomplete {
		add("incomplete", gap.Source, "").Error = &junitOutcome{
			Message: Plain(gap.Reason), Type: "incomplete", Text: Plain(gapText(gap)),
		}
	}
	for _, gap := range result.Skipped {
		add("skipped", gap.Source, "").Skipped = &junitOutcome{Message: Plain(gap.Reason), Text: Plain(gapText(gap))}
	}
	if len(suite.Cases) == 0 {
		add("fleetvet", "nothing to report", "") // Jenkins fails on a report with no cases.
	}
	suite.Tests, suite.Errors, suite.Skipped = len(suite.Cases), len(result.Incomplete), suite.Skipped+len(result.Skipped)
	text, err := xml.MarshalIndent(junitReport{Name: suite.Name, junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	// GitLab and Jenkins' attachments plugin take this for the name of a file to publish.
	text = bytes.ReplaceAll(text, []byte("[[ATTACHMENT|"), []byte(`[\[ATTACHMENT|`))
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

// subjectsOf returns the object in its file, or else on each cluster that the finding holds for.
func subjectsOf(found finding.Finding) (subjects []finding.Checked) {
	if found.Location != nil {
		return []finding.Checked{{Object: found.Object, File: found.Location.File}}
	}
	for _, target := range found.Targets {
		subjects = append(subjects, finding.Checked{Object: found.Object, Cluster: target.Cluster})
	}
	if subjects == nil {
		return []finding.Checked{{Object: found.Object}}
	}
	return slices.Compact(subjects)
}

// A caseIndex finds the case of the object that a finding is about.
type caseIndex struct {
	byFile   map[finding.Checked]*junitCase
	byObject map[object.Ref][]*junitCase
}

func (x caseIndex) put(checked finding.Checked, c *junitCase) {
	x.byFile[checked] = c
	x.byObject[checked.Object] = append(x.byObject[checked.Object], c)
}

// find falls back on the object alone, since the line to edit may be in a policy or a patch.
func (x caseIndex) find(subjects []finding.Checked) (cases []*junitCase) {
	for _, subject := range subjects {
		if c := x.byFile[subject]; c != nil {
			cases = append(cases, c)
		}
	}
	if anywhere := x.byObject[subjects[0].Object]; cases == nil && anywhere != nil {
		return anywhere[:1]
	}
	return cases
}

// conclude turns the case's findings into its failure, or into its output if none of them fails the run.
func (c *junitCase) conclude(warningsFail bool) {
	var texts []string
	for _, found := range c.findings {
		heading := fmt.Sprintf("%s [%s] ", found.Severity, found.Rule.ID)
		if found.Location != nil {
			heading = Plain(found.Location.String()) + ": " + heading
		}
		texts = append(texts, heading+fullText(found))
		if c.Failure == nil && (found.Severity == finding.Error || warningsFail && found.Severity == finding.Warning) {
			c.Failure = &junitOutcome{Message: Plain(found.Message), Type: found.Rule.ID}
		}
	}
	if text := strings.Join(texts, "\n\n"); c.Failure != nil {
		c.Failure.Text = text
	} else {
		c.Output = text
	}
}
