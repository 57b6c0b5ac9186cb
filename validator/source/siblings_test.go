package source

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSiblingsSeeWhatEachWouldAlone(t *testing.T) {
	const (
		service = "---\n{apiVersion: v1, kind: Service, metadata: {name: app-%d}}\n"
		policy  = "---\n{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: p%d}}\n"
	)
	compared := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		t.Chdir(t.TempDir())
		for i := range 10 {
			folder, text := ".", fmt.Sprintf(service, random.IntN(3))
			for range 1 + random.IntN(3) {
				folder = filepath.Join(folder, fmt.Sprint(random.IntN(4)))
			}
			for range random.IntN(3) {
				text += fmt.Sprintf(policy, random.IntN(6))
			}
			if err := os.MkdirAll(folder, 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".yaml")), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		input := mustOpen(t, Options{}, ".")
		v := input.newVisibility(t.Context(), mentioning(t, input, "OverridePolicy"))
		for _, group := range input.Groups() {
			if got := v.asSibling(group); got != nil {
				if compared++; !slices.Equal(got.objects, v.alone(group).objects) {
					t.Errorf("seed %d: %s sees other policies as a sibling", seed, group.Name)
				}
			}
		}
	}
	if compared == 0 {
		t.Error("no group had a branch to itself")
	}
}
