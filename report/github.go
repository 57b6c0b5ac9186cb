package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// longestAnnotation keeps a message under GitHub's 4,096 characters.
const longestAnnotation = 4000

var (
	annotationLevels = map[finding.Severity]string{
		finding.Error: "error", finding.Warning: "warning", finding.Info: "notice",
	}
	messageEscaper  = strings.NewReplacer("%", "%25", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeAnnotations writes one workflow command for each finding and for each thing left incomplete.
func writeAnnotations(w io.Writer, result finding.Result, options Options) error {
	var out strings.Builder
	annotate := func(level, properties, title, message string) {
		fmt.Fprintf(&out, "::%s %stitle=%s::%s\n", level, properties, title,
			messageEscaper.Replace(shorten(message, longestAnnotation)))
	}
	for _, found := range result.Findings {
		properties := ""
		if at := found.Location; at != nil {
			properties = fmt.Sprintf("file=%s,line=%d,col=%d,", propertyEscaper.Replace(Plain(options.repositoryPath(at.File))),
				at.Line, at.Column)
		}
		annotate(annotationLevels[found.Severity], properties, found.Rule.ID, fullText(found))
	}
	for _, gap := range result.Incomplete {
		annotate("error", "", "incomplete", Plain(gapText(gap)))
	}
	out.WriteString(summary(result) + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
