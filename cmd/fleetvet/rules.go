package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fleetvet/fleetvet/report"
	"github.com/fleetvet/fleetvet/validator/finding"
)

func newRulesCommand(std streams) *cobra.Command {
	return &cobra.Command{
		Use:       "rules [ID]",
		Short:     "List the rules, or explain one with an example",
		Example:   "  fleetvet rules\n  fleetvet rules wrong-type",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ruleIDs(),
		RunE: func(_ *cobra.Command, id []string) error {
			if len(id) == 0 {
				table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
				for _, rule := range finding.Rules() {
					fmt.Fprintf(table, "%s\t%s\t%s\n", rule.ID, rule.Severity, rule.Summary)
				}
				return table.Flush()
			}
			rule, err := ruleNamed(id[0])
			if err != nil {
				return err
			}
			text := fmt.Sprintf("%s (%s): %s\n\n%s\n", rule.ID, rule.Severity, rule.Summary,
				strings.Join(report.Wrap(rule.Explanation, 80, ""), "\n"))
			if !rule.NeedsKarmada {
				text += fmt.Sprintf("\nExample, for `%s`:\n\n    %s\n", exampleCommand(rule),
					strings.ReplaceAll(exampleText(rule), "\n", "\n    "))
			}
			_, err = fmt.Fprint(std.out, text)
			return err
		},
	}
}

func exampleCommand(rule *finding.Rule) string {
	if rule.IsScanOnly {
		return "fleetvet scan -t 1.34"
	}
	words := append([]string{"fleetvet", "check"}, rule.ExampleFlags...)
	if rule.ExampleBase != "" {
		words = append(words, "--base", finding.ExampleBaseName)
	}
	if rule.ExampleKustomization+rule.ExampleTemplate != "" {
		return strings.Join(append(words, "."), " ")
	}
	return strings.Join(append(words, rule.ExampleName()), " ")
}

// exampleText shows a rule's example, after its base, kustomization or template if it has one.
func exampleText(rule *finding.Rule) string {
	name, text := finding.ExampleBaseName, rule.ExampleBase
	if rule.ExampleKustomization != "" {
		name, text = "kustomization.yaml", rule.ExampleKustomization
	} else if rule.ExampleTemplate != "" {
		name, text = "templates/web.yaml", rule.ExampleTemplate
	}
	if text == "" {
		return strings.TrimSpace(rule.Example)
	}
	return strings.TrimSpace("# " + name + "\n" + text + "\n# " + rule.ExampleName() + "\n" + rule.Example)
}

func ruleIDs() (ids []string) {
	for _, rule := range finding.Rules() {
		ids = append(ids, rule.ID)
	}
	return ids
}

func ruleNamed(id string) (*finding.Rule, error) {
	if rule := finding.RuleByID(id); rule != nil {
		return rule, nil
	}
	if meant := finding.Closest(id, ruleIDs()); meant != "" {
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", id, meant)
	}
	return nil, fmt.Errorf("there is no rule %q; `fleetvet rules` lists them", id)
}
