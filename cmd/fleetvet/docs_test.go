package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/finding"
)

const generatedNote = "<!-- Generated from the code by `make docs`. -->\n"

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n.*?^```")
	// shownCommand is a command and the output that is shown for it.
	shownCommand = regexp.MustCompile("(?m)^\\$ (?:bin/)?(fleetvet .*)\n((?:(?:[^$`\n].*)?\n)*)")
	localLink    = regexp.MustCompile(`\]\(([^):#]+)[^):]*\)`)
)

func pages(t *testing.T) []string {
	found, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	must(t, err)
	return append(found, filepath.Join(repository, "README.md"))
}

// TestDocsExamples runs the commands in console blocks, from the repository's root, on a terminal 100 columns wide.
func TestDocsExamples(t *testing.T) {
	for _, page := range pages(t) {
		text, err := os.ReadFile(page)
		must(t, err)
		holdPage(t, page, consoleBlock.ReplaceAllStringFunc(string(text), func(block string) string {
			return shownCommand.ReplaceAllStringFunc(block, func(shown string) string {
				cmd := exec.Command("sh", "-c", shownCommand.FindStringSubmatch(shown)[1])
				cmd.Dir = repository
				cmd.Env = []string{"COLUMNS=100", "PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")}
				output, _ := cmd.CombinedOutput() // most examples have findings
				line, _, _ := strings.Cut(shown, "\n")
				return line + "\n" + string(output)
			})
		}))
	}
}

func TestDocsLinks(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(repository, "README.md"))
	must(t, err)
	for _, page := range pages(t) {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(string(readme), "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

// TestDocsRules holds each rule to its example, and the reference to the rules.
func TestDocsRules(t *testing.T) {
	page := generatedNote + "# Rules\n\nA rule's ID is stable: use it to [ignore " +
		"findings](configuration.md#ignoring-findings).\n" +
		"`fleetvet rules ID` prints the same text.\n\n| Rule | Severity | Reports that |\n| --- | --- | --- |\n"
	var sections string
	for _, rule := range finding.Rules() {
		page += fmt.Sprintf("| [%s](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, rule.Summary)
		sections += fmt.Sprintf("\n## %s\n\n%s\n", rule.ID, strings.Join(report.Wrap(rule.Explanation, 100, ""), "\n"))
		if rule.NeedsKarmada { // the recorded changes hold it
			continue
		}
		sections += fmt.Sprintf("\n```yaml\n%s\n```\n\n", exampleText(rule))
		if rule.IsScanOnly { // the survey's tests hold it to its example
			sections += fmt.Sprintf("`%s` reports this in a cluster on 1.21.\n", exampleCommand(rule))
			continue
		}
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, rule.ExampleName()), []byte(rule.Example), 0o600))
		must(t, os.WriteFile(filepath.Join(folder, finding.ExampleBaseName), []byte(rule.ExampleBase), 0o600))
		if rule.ExampleKustomization != "" {
			must(t, os.WriteFile(filepath.Join(folder, "kustomization.yaml"), []byte(rule.ExampleKustomization), 0o600))
		}
		if rule.ExampleTemplate != "" {
			must(t, os.CopyFS(folder, fstest.MapFS{
				"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")},
				"templates/web.yaml": {Data: []byte(rule.ExampleTemplate)},
			}))
		}
		cmd := exec.Command(binary, append(strings.Fields(exampleCommand(rule))[1:], "-o", "json")...)
		cmd.Dir = folder
		output, _ := cmd.Output() // the report tells
		var result jsonReport
		must(t, json.Unmarshal(output, &result))
		said := ""
		for _, found := range slices.Backward(result.Findings) {
			if found.Rule == rule.ID {
				said = fmt.Sprintf("line %d: %s", found.Location.Line, found.Message)
			}
		}
		if said == "" {
			t.Errorf("the example of %s does not trigger it:\n%s", rule.ID, output)
		}
		sections += fmt.Sprintf("`%s` says:\n\n```text\n%s\n```\n", exampleCommand(rule), said)
	}
	holdPage(t, filepath.Join(repository, "docs", "rules.md"), page+sections)
}

// TestDocsCommands holds the reference to the commands, and each command to having examples.
func TestDocsCommands(t *testing.T) {
	page := generatedNote + "# Commands and flags\n\nA flag marked * can be set in [`.fleetvet.yaml`](configuration.md).\n"
	unused := slices.Clone(configKeys)
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		page += fmt.Sprintf("\n## %s\n\n%s\n\n```sh\n%s\n```\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"),
			cmp.Or(cmd.Long, cmd.Short+"."), strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
		if cmd.HasAvailableFlags() {
			page += "\n| Flag | Default | Meaning |\n| --- | --- | --- |\n"
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			page += flagRow(flag, cmd.Flags().Lookup("config") != nil && isConfigurable(cmd.Flags(), flag.Name))
			unused = slices.DeleteFunc(unused, func(key string) bool { return key == flag.Name })
		})
		for _, sub := range cmd.Commands() {
			if cmd.Name() != "completion" {
				describe(sub)
			}
		}
	}
	describe(newRootCommand(streams{}))
	if len(unused) > 0 {
		t.Errorf("the config file may set %v, which no command has", unused)
	}
	holdPage(t, filepath.Join(repository, "docs", "commands.md"), page)
}

func flagRow(flag *pflag.Flag, isConfigurable bool) string {
	value, usage := pflag.UnquoteUsage(flag)
	name, fallback := "`"+strings.TrimSpace("--"+flag.Name+" "+value)+"`", ""
	if flag.Shorthand != "" {
		name = "`-" + flag.Shorthand + "`, " + name
	}
	if isConfigurable {
		name += " *"
	}
	if !slices.Contains([]string{"", "[]", "false"}, flag.DefValue) {
		fallback = "`" + flag.DefValue + "`"
	}
	return fmt.Sprintf("| %s | %s | %s |\n", name, fallback, usage)
}

func holdPage(t *testing.T, page, want string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(page, []byte(want), 0o644))
	}
	got, err := os.ReadFile(page)
	must(t, err)
	if string(got) != want {
		t.Errorf("run `make docs`:\n%s", udiff.Unified(page, "what the program says", string(got), want))
	}
}
