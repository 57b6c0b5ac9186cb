// Command fleetvet says whether a change will roll out on every cluster that it reaches.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/report"
)

// An exitCode ends a command whose report has said all there is to say. Any other error is exitUsage.
type exitCode int

const (
	exitFindings   exitCode = 1
	exitUsage      exitCode = 2
	exitIncomplete exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// An incompleteError is a failure of something other than the command line, such as an unreachable cluster.
type incompleteError struct{ error }

func (e incompleteError) Unwrap() error { return e.error }

// streams are a command's standard streams. out carries the report alone.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func (s streams) warn(err error) { report.Log(s.err, "fleetvet: "+err.Error()) }

func main() {
	log.SetOutput(io.Discard) // Kustomize and Helm log what is no finding
	std := streams{os.Stdin, os.Stdout, os.Stderr}
	os.Exit(int(exitCodeOf(std, newRootCommand(std).ExecuteContext(context.Background()))))
}

func exitCodeOf(std streams, err error) exitCode {
	if err == nil {
		return 0
	}
	if code, isCode := errors.AsType[exitCode](err); isCode {
		return code
	}
	std.warn(err)
	if _, isIncomplete := errors.AsType[incompleteError](err); isIncomplete {
		return exitIncomplete
	}
	return exitUsage
}

func newRootCommand(std streams) *cobra.Command {
	root := &cobra.Command{
		Use:   "fleetvet",
		Short: "Say whether a change will roll out on every cluster that it reaches",
		Long: `fleetvet says, before a change is merged, whether it will roll out on every cluster that it
reaches, and which line to mend. It reads manifests, Kustomize, Helm, Flux, Argo CD and Karmada.

Exit codes: 0 all checked and nothing found, 1 findings, 2 wrong usage, 3 something could not be checked.`,
		Example: `  fleetvet check manifests/
  fleetvet check -t 1.29,1.34 manifests/
  fleetvet scan --context prod`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// kubectl finds a plugin, and its completions, by these names.
	if name := filepath.Base(os.Args[0]); strings.HasPrefix(name, "kubectl") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl fleetvet"}
		if strings.HasPrefix(name, "kubectl_complete") {
			root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
		}
	}
	root.SetIn(std.in)
	root.SetOut(std.out)
	root.SetErr(std.err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newCheckCommand(std),
		newDiffCommand(std),
		newScanCommand(std),
		newFixCommand(std),
		newRenderCommand(std),
		newRulesCommand(std),
		newSchemasCommand(std),
		newWebhookCommand(std),
		newVersionCommand(std),
	)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(fleetvet completion bash)\n  fleetvet completion fish | source"
	}
	return root
}
