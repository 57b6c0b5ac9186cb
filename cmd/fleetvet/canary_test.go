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

// TestNoSecretIsPrinted makes typos in Secrets, generators and overrides, and runs every command and format on them.
func TestNoSecretIsPrinted(t *testing.T) {
	const copies = 150
	samples, err := txtar.ParseFile(filepath.Join(repository, "testdata", "canaries", "secrets.txtar"))
	must(t, err)
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for i := range copies {
		for _, sample := range samples.Files {
			text := strings.NewReplacer("CANARY", fmt.Sprintf("CANARY%04d", i), "shop",
				fmt.Sprint("shop-", i)).Replace(string(sample.Data))
			lines := slices.Collect(strings.Lines(text))
			for before := text; strings.Join(lines, "") == before && i > 0; {
				at := random.IntN(len(lines))
				lines[at] = lineTypos[random.IntN(len(lineTypos))](lines[at])
			}
			file := filepath.Join(folder, fmt.Sprint(i), sample.Name)
			must(t, os.MkdirAll(filepath.Dir(file), 0o700))
			must(t, os.WriteFile(file, []byte(strings.Join(lines, "")), 0o600))
		}
	}

	setting := filepath.Join(repository, "testdata", "canaries", "setting.yaml")
	check := []string{"check", "-o", "json"}
	for _, format := range report.Formats {
		check = append(check, "--report", format+"="+filepath.Join("reports", format))
	}
	for _, args := range [][]string{
		check, {"fix"}, {"render", "--member", "edge"}, {"render", "--member", "edge", "-o", "json"},
		{"render", "--member", "edge", "--diff"}, {"diff", "--base", t.TempDir()},
	} {
		command := exec.Command(binary, append(args, folder, setting)...)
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
		// The second word is how the first begins in base64.
		for _, leak := range regexp.MustCompile(`.*(CANARY|Q0FOQVJZ).*`).FindAll(output, 12) {
			t.Errorf("%s prints: %.300s", strings.Join(args[:min(len(args), 4)], " "), leak)
		}
	}
}
