package webhook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fleetvet/fleetvet/validator"
	"github.com/fleetvet/fleetvet/validator/finding"
)

const (
	mostErrorsShown = 10
	longestLine     = 1000
	// Past 4,096 characters of warnings, its own and other webhooks' included, the API server cuts each to 256.
	roomForWarnings = 3000
)

// A reply words a review for one requester.
type reply struct {
	*validator.Review
	word   func(finding.Finding) string
	reader *reader
}

func (r *reply) denial(ctx context.Context) string {
	var lines []string
	rest := r.Omitted
	for _, remark := range r.Remarks {
		if !remark.Blocks() {
			continue
		}
		if len(lines) == mostErrorsShown {
			rest++
		} else if line := "- " + r.line(ctx, remark); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if rest > 0 {
		lines = append(lines, more(rest))
	}
	if r.Left > 0 {
		lines = append(lines, "The check stopped there, with "+finding.Count(r.Left, "template")+" to go.")
	}
	return "the policy would break what members get:\n" + strings.Join(lines, "\n")
}

func more(count int) string {
	return fmt.Sprintf("and %d more, which fleetvet check --context shows", count)
}

// warnings puts errorPrefix before each error that the change brings; with none, it leaves them out.
func (r *reply) warnings(ctx context.Context, errorPrefix string) (lines []string) {
	var errs, gaps, others []validator.Remark
	for _, remark := range r.Remarks {
		switch {
		case remark.Unchecked != "":
			gaps = append(gaps, remark)
		case !remark.Blocks():
			others = append(others, remark)
		case errorPrefix != "":
			errs = append(errs, remark)
		}
	}
	remarks, room, rest := slices.Concat(errs, gaps, others), roomForWarnings, r.Omitted
	for i, remark := range remarks {
		line := r.line(ctx, remark)
		switch {
		case remark.Unchecked != "":
			line = "fleetvet did not check " + line
		case remark.Blocks():
			line = errorPrefix + line
		case remark.Old:
			line = "broken before this change too: " + line
		}
		if slices.Contains(lines, line) {
			continue
		}
		if room -= utf8.RuneCountInString(line); room < 0 {
			rest += len(remarks) - i
			break
		}
		lines = append(lines, line)
	}
	if rest > 0 && len(lines) > 0 {
		lines = append(lines, more(rest))
	}
	return lines
}

// line has no control character, for the API server drops a warning with one.
func (r *reply) line(ctx context.Context, remark validator.Remark) string {
	remark, subject := r.reader.redact(ctx, remark)
	if remark.Others > 0 && subject != "" {
		subject += " and " + finding.Count(remark.Others, "other")
	}
	line := remark.Unchecked
	if remark.Object = (finding.Object{}); line == "" {
		line = r.word(remark.Finding)
	}
	if subject != "" {
		line = subject + ": " + line
	}
	runes := []rune(line)
	if len(runes) > longestLine {
		runes = append(runes[:longestLine], '…')
	}
	return string(slices.DeleteFunc(runes, unicode.IsControl))
}
