package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fleetvet/fleetvet/report"
)

// lineTypos each make one mistake in a line of a file.
var lineTypos = []func(line string) string{
	func(string) string { return "" },
	func(line string) string { return line + line },
	func(line string) string { return "  " + line },
	func(line string) string { return strings.TrimPrefix(line, "  ") },
	func(line string) string { return "---\n" + line },
	func(line string) string { return strings.Replace(line, ": ", ":", 1) },
	func(line string) string { return strings.Replace(line, ":", "s:", 1) },
	func(line string) string { return strings.Replace(line, "=", ": ", 1) },
	func(line string) string { return strings.Replace(line, "Secret", "Secrets", 1) },
	func(line string) string { return strings.Replace(line, "Secret", "Sercet", 1) },
	func(line string) string { return strings.ReplaceAll(line, `"`, "") },
	func(line string) string { return regexp.MustCompile(`: (.+)`).ReplaceAllString(line, ": [$1]") },
	func(line string) string { return regexp.MustCompile(`: (.+)`).ReplaceAllString(line, ": {$1}") },
	func(line string) string { return strings.Replace(line, "CANARY", "*CANARY !", 1) },
}

// TestNoSecretIsPrinted makes typos in Secrets and in what makes or reads them, and runs every command and format.
func TestNoSecretIsPrinted(t *testing.T) {
	const copies, copiesOfSlow = 150, 30
	samples, err := txtar.ParseFile(filepath.Join(repository, "testdata", "canaries", "secrets.txtar"))
	must(t, err)
	folder, base, random := t.TempDir(), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for i := range copies {
		for _, sample := range samples.Files {
			if i >= copiesOfSlow && (strings.HasPrefix(sample.Name, "chart") || strings.HasPrefix(sample.Name, "flux")) {
				continue
			}
			text := strings.NewReplacer("CANARY", fmt.Sprintf("CANARY%04d", i), "shop", fmt.Sprint("shop-", i),
				"COPY", fmt.Sprint(i)).Replace(string(sample.Data))
			write := func(top, text string) {
				file := filepath.Join(top, fmt.Sprint(i), sample.Name)
				must(t, os.MkdirAll(filepath.Dir(file), 0o700))
				must(t, os.WriteFile(file, []byte(text), 0o600))
			}
			write(base, strings.ReplaceAll(text, "CANARY0", "CANARY9"))
			lines := slices.Collect(strings.Lines(text))
			for before := text; strings.Join(lines, "") == before && i > 0; {
				at := random.IntN(len(lines))
				lines[at] = lineTypos[random.IntN(len(lineTypos))](lines[at])
			}
			write(folder, strings.Join(lines, ""))
		}
	}

	setting, err := os.ReadFile(filepath.Join(repository, "testdata", "canaries", "setting.yaml"))
	must(t, err)
	for _, top := range []string{folder, base} {
		must(t, os.WriteFile(filepath.Join(top, "setting.yaml"), setting, 0o600))
	}
	check := []string{"check", "-o", "json"}
	for _, format := range report.Formats {
		check = append(check, "--report", format+"="+filepath.Join("reports", format))
	}
	commands := [][]string{
		append(check, "--verbose"), {"check", "--base", base}, {"fix"}, {"render"}, {"render", "--member", "edge"},
		{"render", "--member", "edge", "-o", "json"}, {"render", "--member", "edge", "--diff"},
		{"diff", "--base", t.TempDir()},
	}
	for _, format := range report.DiffFormats {
		commands = append(commands, []string{"diff", "-o", format, "--base", base})
	}
	for _, args := range commands {
		command := exec.Command(binary, append(args, folder)...)
		command.Dir = t.TempDir()
		output, _ := command.CombinedOutput()
		reports, _ := filepath.Glob(filepath.Join(command.Dir, "reports", "*"))
		for _, file := range reports {
			text, err := os.ReadFile(file)
			must(t, err)
			output = append(output, text...)
		}
		if code := command.ProcessState.ExitCode(); code != int(exitFindings) {
			t.Errorf("%s: exit code %d: %.300s", args[0], code, output)
		}
		if args[0] == "check" && !strings.Contains(string(output), "| ^") {
			t.Error("no finding shows its line, so those are not put to the test")
		}
		// The second word is how the first begins in base64.
		for _, leak := range regexp.MustCompile(`.*(CANARY|Q0FOQVJZ).*`).FindAll(output, 12) {
			t.Errorf("%s prints: %.300s", strings.Join(args[:min(len(args), 4)], " "), leak)
		}
	}
}
