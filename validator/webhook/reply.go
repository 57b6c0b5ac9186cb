package webhook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

const (
	mostErrorsShown = 10
	// A line that is too long loses its middle, since it ends in the hint.
	longestLine, keptTail = 1000, 300
	// Past 4,096 characters of warnings, its own and other webhooks' included, the API server cuts each to 256.
	roomForWarnings = 3000
)

// A reply words a review for one requester.
type reply struct {
	*review
	word      func(finding.Finding) string
	requester *requester
}

// A replyText is the lines of a denial, or the warnings.
type replyText struct {
	lines []string
	// more counts the findings that there is no room for, and withheld says that some line lacks details.
	more     int
	withheld bool
}

func (r *reply) denial(ctx context.Context) string {
	p := replyText{more: r.omitted}
	for _, item := range r.remarks {
		if !item.blocks() {
			continue
		}
		if len(p.lines) == mostErrorsShown {
			p.more++
		} else {
			r.tell(ctx, &p, "- ", item)
		}
	}
	lines := r.end(p)
	if r.stopped && !p.withheld {
		lines = append(lines, "The check stopped there: more templates may be broken.")
	}
	return "the policy would break what members get:\n" + strings.Join(lines, "\n")
}

// warnings puts errorPrefix before each error that the change brings; with none, it leaves them out.
func (r *reply) warnings(ctx context.Context, errorPrefix string) []string {
	var errs, gaps, others []remark
	for _, item := range r.remarks {
		switch {
		case item.unchecked != "":
			gaps = append(gaps, item)
		case !item.blocks():
			others = append(others, item)
		case errorPrefix != "":
			errs = append(errs, item)
		}
	}
	remarks, p := slices.Concat(errs, gaps, others), replyText{more: r.omitted}
	for i, item := range remarks {
		prefix := ""
		switch {
		case item.unchecked != "":
			prefix = "fleetvet did not check "
		case item.blocks():
			prefix = errorPrefix
		case item.isOld:
			prefix = "broken before this change too: "
		}
		if r.tell(ctx, &p, prefix, item); utf8.RuneCountInString(strings.Join(p.lines, "")) > roomForWarnings {
			p.lines, p.more = p.lines[:len(p.lines)-1], p.more+len(remarks)-i
			break
		}
	}
	if len(p.lines) == 0 {
		return nil
	}
	return r.end(p)
}

// tell adds a line with what the requester may read of a remark, unless that is nothing new.
func (r *reply) tell(ctx context.Context, p *replyText, prefix string, item remark) {
	shown, isWhole := r.requester.redact(ctx, item)
	if shown == nil {
		return
	}
	p.withheld = p.withheld || !isWhole
	if line := prefix + r.line(*shown); !slices.Contains(p.lines, line) {
		p.lines = append(p.lines, line)
	}
}

// end says what the text lacks. A count of findings would count hidden objects too.
func (r *reply) end(p replyText) []string {
	switch {
	case p.withheld && p.more > 0:
		return append(p.lines, "and more", r.requester.whyWithheld())
	case p.withheld:
		return append(p.lines, r.requester.whyWithheld())
	case p.more > 0:
		return append(p.lines, fmt.Sprintf("and %d more, which fleetvet check --context shows", p.more))
	}
	return p.lines
}

// line has no control character, for the API server drops a warning with one.
func (r *reply) line(item remark) string {
	subject, line := item.Object, item.unchecked
	if item.Object = (object.Ref{}); line == "" {
		line = r.word(item.Finding)
	}
	if subject.String() != "" {
		line = finding.FirstOf(subject, item.others+1) + ": " + line
	}
	runes := []rune(line)
	if len(runes) > longestLine {
		runes = slices.Replace(runes, longestLine-keptTail, len(runes)-keptTail, '…')
	}
	return string(slices.DeleteFunc(runes, unicode.IsControl))
}
