package helm

import (
	"bytes"
	"context"
	"path"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// Contents returns the files of a chart and of its subcharts, by their names in it. It is empty if it cannot be read.
func (c *Charts) Contents(ctx context.Context, chart, root string) map[string][]byte {
	contents := map[string][]byte{}
	if opened := c.open(ctx, chart, root, nil); opened.Failure == nil {
		addContents(contents, "", opened.root)
	}
	return contents
}

func addContents(contents map[string][]byte, folder string, files *worker.Files) {
	for name, text := range files.Loose {
		contents[path.Join(folder, name)] = text
	}
	packed, _ := archive.LoadArchiveFiles(bytes.NewReader(files.Archive)) // a worker has loaded it, if there is one
	for _, file := range packed {
		contents[path.Join(folder, file.Name)] = file.Data
	}
	for _, sub := range files.Subcharts {
		addContents(contents, path.Join(folder, "charts", sub.Path), sub)
	}
}

// Version returns that of a chart, or "" if it cannot be read.
func (c *Charts) Version(ctx context.Context, chart, root string) string {
	return c.open(ctx, chart, root, nil).Version
}
