package tree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fleetvet/fleetvet/validator/source/tree"
)

func TestACachedDiskAnswersAsTheDiskDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, err := range []error{
		os.MkdirAll("apps/web", 0o700), os.WriteFile("apps/a.yaml", []byte("inner"), 0o600),
		os.WriteFile("a.yaml", []byte("outer"), 0o600), os.WriteFile("edited.yaml", []byte("saved"), 0o600),
		os.Symlink("apps/web", "web"), os.Symlink("../a.yaml", "apps/link.yaml"), os.Symlink("nowhere", "gone"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	disk := tree.Disk{Edited: map[string][]byte{"edited.yaml": []byte("edited")}}
	cached, top := disk.Cached(), disk.RealPath(".")
	for range 2 {
		for _, path := range []string{
			".", "apps", "web", "a.yaml", "web/../a.yaml", "apps/a.yaml", "apps/link.yaml", "gone", "apps/none",
			filepath.Join(top, "edited.yaml"), "edited.yaml",
		} {
			_, _ = cached.ReadDir(path) // which is to teach it the folders
			for _, limit := range []int64{100, 2} {
				got, err := cached.ReadFile(path, limit)
				if want, wantErr := disk.ReadFile(path, limit); string(got) != string(want) || (err == nil) != (wantErr == nil) {
					t.Errorf("%s within %d bytes: got %q, %v; want %q, %v", path, limit, got, err, want, wantErr)
				}
			}
			if got, want := cached.RealPath(path), disk.RealPath(path); got != want {
				t.Errorf("%s leads to %s, want %s", path, got, want)
			}
		}
	}
}
