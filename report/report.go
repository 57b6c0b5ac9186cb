// Package report writes the result of a run for people and for CI systems.
// In every format, names and messages stay text: they cannot become markup, terminal escapes or CI commands.
package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// Formats are the names that Write takes. The first is the default.
var Formats = []string{"table", "json", "junit", "sarif", "github", "markdown"}

// Options describe where a report goes and who writes it.
type Options struct {
	// Width is the terminal's, in columns. With 0, lines are not wrapped.
	Width int
	Color bool
	// Verbose has the table list all that it would count, and Quiet only the findings.
	Verbose, Quiet bool
	// Excerpt, if set, gives what may be shown of the line that a finding is at.
	Excerpt func(finding.Finding) string
	// WarningsFail makes a warning fail its JUnit case, as it fails the run.
	WarningsFail bool
	// Version is fleetvet's own.
	Version string
	// RepositoryPath, if set, gives a file's path from the root of its repository, which is how GitHub knows it.
	RepositoryPath func(file string) string
}

// ListsChecked reports whether a format needs Result.Checked.
func ListsChecked(format string) bool { return format == "junit" }

// Write writes result in one of Formats.
func Write(w io.Writer, format string, result finding.Result, options Options) error {
	switch format {
	case "table":
		return writeTable(w, result, options)
	case "json":
		return writeJSON(w, struct {
			SchemaVersion int `json:"schemaVersion"`
			finding.Result
		}{1, result})
	case "junit":
		return writeJUnit(w, result, options)
	case "sarif":
		return writeJSON(w, newSARIF(result, options))
	case "github":
		return writeAnnotations(w, result, options)
	case "markdown":
		return writeMarkdown(w, summary(result),
			slices.Concat(entryBlocks(result), routeBlocks(result), clusterBlocks(result)))
	}
	return fmt.Errorf("unknown report format %q: use one of %s", format, strings.Join(Formats, ", "))
}

func (o Options) repositoryPath(file string) string {
	if o.RepositoryPath == nil {
		return file
	}
	return o.RepositoryPath(file)
}
