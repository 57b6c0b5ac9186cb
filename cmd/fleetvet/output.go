package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/source/tree"
)

var failOnChoices = []string{"error", "warning", "never"}

// outputFlags say how a result is reported, and what fails the run.
type outputFlags struct {
	format, failOn string
	reports        []string
	noColor        bool
	forceColor     bool
	verbose, quiet bool
	// excerpt is nil unless the findings are in files.
	excerpt func(finding.Finding) string
	// isDiff picks the formats of the diff command.
	isDiff bool
}

func (f *outputFlags) register(cmd *cobra.Command) {
	f.registerFormat(cmd)
	f.registerFailOn(cmd)
	cmd.Flags().StringArrayVar(&f.reports, "report", nil,
		"also write a report to a file, given as `FORMAT=FILE`; repeatable")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "show only the findings in the table")
	cmd.MarkFlagsMutuallyExclusive("quiet", "verbose")
}

func (f *outputFlags) registerFormat(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.format, "output", "o", f.formats()[0], "report `format`: "+strings.Join(f.formats(), ", "))
	flags.BoolVar(&f.noColor, "no-color", false, "use no colour, even on a terminal")
	flags.BoolVar(&f.forceColor, "force-color", false, "use colour, even in a pipe or with NO_COLOR")
	flags.BoolVar(&f.verbose, "verbose", false, "list in the table all that it would only count")
	completeFrom(cmd, "output", f.formats())
}

func (f *outputFlags) formats() []string {
	if f.isDiff {
		return report.DiffFormats
	}
	return report.Formats
}

func (f *outputFlags) registerFailOn(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.failOn, "fail-on", failOnChoices[0],
		"the least `severity` that gives exit code 1: error, warning or never")
	completeFrom(cmd, "fail-on", failOnChoices)
}

func (f *outputFlags) validate() error {
	formats := strings.Join(f.formats(), ", ")
	if !slices.Contains(f.formats(), f.format) {
		return fmt.Errorf("-o %s: use one of %s", f.format, formats)
	}
	if !slices.Contains(failOnChoices, f.failOn) {
		return fmt.Errorf("--fail-on %s: use error, warning or never", f.failOn)
	}
	for _, request := range f.reports {
		if format, file, _ := strings.Cut(request, "="); !slices.Contains(report.Formats, format) || file == "" {
			return fmt.Errorf("--report %s: write FORMAT=FILE, with one of %s", request, formats)
		}
	}
	return nil
}

// collector returns what a run reports to.
func (f *outputFlags) collector(ignores ignores) *finding.Collector {
	listsChecked := slices.ContainsFunc(append([]string{f.format}, f.reports...), func(request string) bool {
		format, _, _ := strings.Cut(request, "=")
		return report.ListsChecked(format)
	})
	return &finding.Collector{ListChecked: listsChecked, Ignore: ignores.match, Accept: ignores.accept}
}

// finish writes the reports, and returns the run's exit code as an error.
func (f *outputFlags) finish(std streams, result finding.Result) error {
	options := report.Options{Version: buildVersion(), WarningsFail: f.failOn == "warning", RepositoryPath: repositoryPath}
	options.Verbose, options.Quiet, options.Excerpt = f.verbose, f.quiet, f.excerpt
	// Files come first, since a reader that closes the pipe ends the process.
	var failure error
	for _, request := range f.reports {
		format, file, _ := strings.Cut(request, "=")
		if err := writeReport(file, format, result, options); err != nil {
			failure = fmt.Errorf("--report %s: %w", request, err)
		}
	}
	if count := len(result.Incomplete); f.quiet && f.format == "table" && count > 0 {
		std.warn(fmt.Errorf("%d incomplete: run without --quiet to see what was not checked", count))
	}
	options.Width, options.Color = f.look(std.out)
	write := report.Write
	if f.isDiff {
		write = report.WriteDiff
	}
	return cmp.Or(write(std.out, f.format, result, options), failure, f.exitStatus(result))
}

func writeReport(file, format string, result finding.Result, options report.Options) error {
	var text bytes.Buffer
	if err := cmp.Or(report.Write(&text, format, result, options), os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(file, text.Bytes(), 0o644)
}

// look returns the width to wrap to, or 0, and whether to use colour.
func (f *outputFlags) look(out io.Writer) (width int, color bool) {
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		width, _, _ = term.GetSize(int(file.Fd()))
		color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width == 0 {
		width = max(columns, 0)
	}
	return width, !f.noColor && (color || f.forceColor)
}

// exitStatus returns the run's exit code as an error.
func (f *outputFlags) exitStatus(result finding.Result) error {
	switch {
	case f.failOn != "never" && result.Summary.Errors > 0, f.failOn == "warning" && result.Summary.Warnings > 0:
		return exitFindings
	case len(result.Incomplete) > 0:
		return exitIncomplete
	}
	return nil
}

// repositoryRoot is the top of the git checkout that holds the working folder, or else that folder.
var repositoryRoot = sync.OnceValue(func() string {
	working, _ := filepath.Abs(".")
	for folder := range tree.Up(working) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return working
})

// repositoryPath returns a file's real path from the repository's root. A name that is not such a file stays as it is.
func repositoryPath(file string) string {
	absolute, _ := filepath.Abs(file)
	resolved, err := filepath.EvalSymlinks(absolute)
	root, _ := filepath.EvalSymlinks(repositoryRoot())
	if relative, _ := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return file
}
