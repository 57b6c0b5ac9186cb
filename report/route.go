package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

func clusterName(upgrade finding.Upgrade) string {
	return cmp.Or(upgrade.Cluster, "The cluster") + " (" + upgrade.Version + ")"
}

func stepName(upgrade finding.Upgrade, step finding.RouteStep) string {
	if step.Release == upgrade.Version {
		return "Amiss already"
	}
	return "Before " + step.Release
}

func taskLine(task finding.Task) string {
	line := task.Message + " [" + task.Rule.ID + "]"
	if len(task.Objects) > 0 {
		line = finding.FirstOf(task.Objects[0], len(task.Objects)) + ": " + line
	}
	if task.Origin != nil {
		line += ", from " + origin(task.Origin)
	}
	return line
}

func (t *table) route(upgrade finding.Upgrade) {
	if len(upgrade.Route) == 0 {
		return
	}
	t.print(t.lines("Route of "+clusterName(upgrade)+" to "+upgrade.Target+", one release at a time", t.Width, bold))
	for _, step := range upgrade.Route {
		t.print(t.paint(stepName(upgrade, step), bold))
		for _, task := range step.Tasks {
			t.print(t.lines("- "+taskLine(task), t.Width, ""))
		}
	}
	t.out.WriteByte('\n')
}

// routeBlocks come after the findings, and before warnings when room is short.
func routeBlocks(result finding.Result) (blocks []block) {
	for _, upgrade := range result.Upgrades {
		for _, step := range upgrade.Route {
			heading := stepName(upgrade, step) + ": " + code(clusterName(upgrade))
			for _, task := range step.Tasks {
				blocks = append(blocks, block{label: "task", count: 1, heading: heading, text: "- " + code(taskLine(task)) + "\n"})
			}
		}
	}
	return blocks
}

// upgradeLine is the closing line of one cluster.
func upgradeLine(upgrade finding.Upgrade) string {
	line := clusterName(upgrade)
	switch {
	case upgrade.Newest != upgrade.Version:
		line += " can move to " + upgrade.Newest + " with nothing changed"
		if upgrade.Partial {
			line += " in the part that was scanned"
		}
	case upgrade.Obstacle == "":
		line += " is on the newest release known"
	default:
		line += " cannot move to the next release yet"
	}
	if upgrade.Obstacle != "" {
		line += "; " + upgrade.Obstacle
	}
	if len(upgrade.Route) > 0 {
		line += "; " + routeCounts(upgrade)
	}
	if len(upgrade.Unread) > 0 {
		line += "; not read: " + strings.Join(upgrade.Unread, ", ")
	}
	return line
}

// routeCounts gives "3 tasks on the way to 1.34: 1 amiss already, 2 before 1.25".
func routeCounts(upgrade finding.Upgrade) string {
	all, counts := 0, make([]string, len(upgrade.Route))
	for i, step := range upgrade.Route {
		all += len(step.Tasks)
		counts[i] = fmt.Sprint(len(step.Tasks), " ", strings.ToLower(stepName(upgrade, step)))
	}
	return finding.Count(all, "task") + " on the way to " + upgrade.Target + ": " + strings.Join(counts, ", ")
}
