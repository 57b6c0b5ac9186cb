package worker

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	release "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
)

// The limits on a release's output, which the parent has to parse and check.
const (
	mostBytes   = 32 << 20
	mostEntries = 1_000_000
	mostObjects = 10_000
)

type outputSize struct{ bytes, entries, objects int }

func (s *outputSize) add(text string) {
	s.bytes += len(text)
	s.entries += strings.Count(text, "\n") + strings.Count(text, ",")
	s.objects += strings.Count(text, "\n---")
}

// excess names the limit that is passed, if one is.
func (s *outputSize) excess() string {
	switch {
	case s.bytes > mostBytes:
		return fmt.Sprintf("%d MiB", mostBytes>>20)
	case s.entries > mostEntries:
		return fmt.Sprintf("%d lines or items", mostEntries)
	case s.objects > mostObjects:
		return fmt.Sprintf("%d documents", mostObjects)
	}
	return ""
}

// quickLevel is the lowest of gzip's that does well on base64, as which a release holds its chart's files.
const quickLevel = 2

// excessSize returns the size of a release as Helm stores it, or 0 if that fits in a Secret.
func excessSize(c *chart.Chart, given map[string]any, texts map[string]string) int {
	var manifest strings.Builder
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if text := strings.TrimSpace(texts[name]); text != "" && !strings.HasSuffix(name, "NOTES.txt") {
			manifest.WriteString("---\n# Source: " + name + "\n" + text + "\n")
		}
	}
	record, _ := json.Marshal(release.Release{Chart: c, Config: given, Manifest: manifest.String()}) // all are JSON
	if len(record) < corev1.MaxSecretSize*7/10 {
		return 0 // even if nothing could be compressed
	}
	size := 0
	for _, level := range []int{quickLevel, gzip.BestCompression} { // Helm's level is slow, and does no worse
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, level)
		_, _ = packer.Write(record) // memory cannot fail to be written
		_ = packer.Close()
		if size = base64.StdEncoding.EncodedLen(packed.Len()); size <= corev1.MaxSecretSize {
			return 0
		}
	}
	return size
}
