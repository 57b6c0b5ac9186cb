package helm

import (
	"context"
	"path"

	"github.com/fleetvet/fleetvet/validator/source/helm/worker"
)

// Contents returns the files of a chart and of its subcharts, by their names in it. It is empty if it cannot be read.
func (c *Charts) Contents(ctx context.Context, chart, root string) map[string][]byte {
	opened, contents := c.open(ctx, chart, root, nil), map[string][]byte{}
	if opened.Failure != nil {
		return contents
	}
	packedAt := map[string]string{}
	var add func(folder string, files *worker.Files)
	add = func(folder string, files *worker.Files) {
		if files.Archive != nil {
			packedAt[files.Path] = folder
		}
		for name, text := range files.Loose {
			contents[path.Join(folder, name)] = text
		}
		for _, sub := range files.Subcharts {
			add(path.Join(folder, "charts", sub.Path), sub)
		}
	}
	if add("", opened.root); len(packedAt) > 0 {
		for file, text := range opened.Unpack(ctx) {
			contents[path.Join(packedAt[file.Path], file.Name)] = text
		}
	}
	return contents
}

// Version returns that of a chart, or "" if it cannot be read.
func (c *Charts) Version(ctx context.Context, chart, root string) string {
	return c.open(ctx, chart, root, nil).Version
}
