package report

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// GitHub refuses the whole of an upload that is over one of its limits.
const (
	longestDescription = 1024
	mostResults        = 25_000
)

var sarifLevels = map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "note"}

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	ColumnKind  string            `json:"columnKind"`
	Results     []sarifResult     `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitempty"`
	Rules   []sarifRule `json:"rules"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID       string    `json:"id"`
	Short    sarifText `json:"shortDescription"`
	Full     sarifText `json:"fullDescription"`
	Help     sarifText `json:"help"`
	Defaults struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID       string            `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

// sarifEscaper keeps a message from being read as a link, or as having placeholders.
var sarifEscaper = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

func newSARIF(result finding.Result, options Options) sarifLog {
	run := sarifRun{
		ColumnKind: "unicodeCodePoints", Results: []sarifResult{}, Invocations: []sarifInvocation{newInvocation(result)},
	}
	run.Tool.Driver = sarifDriver{Name: "fleetvet", Version: options.Version}
	indexes := map[string]int{}
	for i, rule := range finding.Rules() {
		described := sarifRule{ID: rule.ID, Short: sarifText{rule.Summary},
			Full: sarifText{shorten(rule.Explanation, longestDescription)},
			Help: sarifText{rule.Explanation + "\n\nExample:\n\n" + rule.Example}}
		described.Defaults.Level = sarifLevels[rule.Severity]
		run.Tool.Driver.Rules, indexes[rule.ID] = append(run.Tool.Driver.Rules, described), i
	}
	repeats := map[string]int{}
	for _, found := range gravest(result.Findings, mostResults) {
		location := newLocation(found, options)
		// An alert keeps its identity when lines move or a message is reworded.
		identity := fmt.Sprintf("%.8x",
			sha256.Sum256(fmt.Append(nil, location.Physical.Artifact, found.Rule.ID, found.Object, found.Path)))
		repeats[identity]++
		run.Results = append(run.Results, sarifResult{
			RuleID: found.Rule.ID, RuleIndex: indexes[found.Rule.ID], Level: sarifLevels[found.Severity],
			Message: sarifText{sarifEscaper.Replace(fullText(found))}, Locations: []sarifLocation{location},
			Fingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%s:%d", identity, repeats[identity])},
		})
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// gravest returns the findings as they are if they are few enough, and else those of the highest severities.
func gravest(findings []finding.Finding, most int) []finding.Finding {
	if len(findings) <= most {
		return findings
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b finding.Finding) int {
		return compareGravity(string(a.Severity), string(b.Severity))
	})[:most]
}

func newInvocation(result finding.Result) sarifInvocation {
	invocation := sarifInvocation{Successful: len(result.Incomplete) == 0}
	notify := func(level, what string, gaps []finding.Gap) {
		for _, gap := range gaps {
			text := sarifEscaper.Replace(Plain(what + ": " + gapText(gap)))
			invocation.Notifications = append(invocation.Notifications, sarifNotification{level, sarifText{text}})
		}
	}
	if over := len(result.Findings) - mostResults; over > 0 {
		reason := fmt.Sprintf("GitHub takes at most %d results, and the JSON report has them all", mostResults)
		notify("warning", "left out", []finding.Gap{{Source: finding.Count(over, "finding"), Reason: reason}})
	}
	notify("error", "incomplete", result.Incomplete)
	notify("note", "skipped", result.Skipped)
	return invocation
}

// newLocation gives a live object a path made of its name, since GitHub shows no result without one.
func newLocation(found finding.Finding, options Options) sarifLocation {
	at := object.Location{
		File: path.Join("cluster", found.Object.Namespace, found.Object.Kind, found.Object.Name), Line: 1, Column: 1,
	}
	if found.Location != nil {
		at = *found.Location
		at.File = options.repositoryPath(at.File)
	}
	uri := url.URL{Path: filepath.ToSlash(at.File)}
	if filepath.IsAbs(at.File) {
		uri.Scheme, uri.Path = "file", path.Join("/", uri.Path)
	}
	var location sarifLocation
	location.Physical.Artifact.URI = uri.String()
	length := max(len([]rune(found.Path.Last().Key)), 1)
	location.Physical.Region = sarifRegion{at.Line, at.Column, at.Line, at.Column + length}
	return location
}
