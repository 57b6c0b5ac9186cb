package finding

import (
	"cmp"
	"strings"
	"sync"

	"github.com/fleetvet/fleetvet/validator/object"
)

// aliases holds how to show the objects whose names are made of a secret value.
type aliases struct {
	mu    sync.Mutex
	shown map[object.Ref]object.Ref
	// replacer is nil until it is needed for those.
	replacer *strings.Replacer
}

// ShowAs has all that is recorded from now on call an object by another name, wherever it is mentioned.
func (c *Collector) ShowAs(ref, shown object.Ref) {
	if ref == shown {
		return
	}
	a := &c.aliases
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.shown == nil {
		a.shown = map[object.Ref]object.Ref{}
	}
	a.shown[ref], a.replacer = shown, nil
}

func (a *aliases) apply(ref *object.Ref, texts ...*string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.shown == nil {
		return
	}
	if a.replacer == nil {
		var pairs []string
		for own, shown := range a.shown {
			pairs = append(pairs, own.String(), shown.String())
			for part, hidden := range map[string]string{own.Name: shown.Name, own.Namespace: shown.Namespace} {
				if part != hidden {
					pairs = append(pairs, Quote(part), hidden)
				}
			}
		}
		a.replacer = strings.NewReplacer(pairs...)
	}
	*ref = cmp.Or(a.shown[*ref], *ref)
	for _, text := range texts {
		*text = a.replacer.Replace(*text)
	}
}
