package references

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// checkReferences reports each broken reference of an object once, at the first field that has it.
func (c *checker) checkReferences(e *entry) {
	var broken map[reference]finding.Finding
	var parts map[address][]reference
	partsAskedOf := func(at address) []reference {
		if parts == nil {
			parts = map[address][]reference{}
			for _, r := range e.references {
				if r.isPart() && !r.isOptional {
					parts[r.address] = append(parts[r.address], r)
				}
			}
		}
		return parts[at]
	}
	var last address
	for _, r := range e.references {
		var found finding.Finding
		switch _, isKnown := broken[r]; {
		case isKnown || r.isOptional || c.isProvided(r.address):
		case r.isPart():
			found = c.checkPart(r)
		case c.objects[r.address] == nil && r.address != last:
			found, last = c.checkAbsent(r.address, e, partsAskedOf), r.address
		}
		if found.Rule != nil {
			if broken == nil {
				broken = map[reference]finding.Finding{}
			}
			broken[r] = found
		}
	}
	if broken == nil {
		return
	}
	obj, i := e.reread(), 0
	var findings []finding.Finding
	eachReference(obj, func(_ reference, path object.Path) {
		if found, isBroken := broken[e.references[i]]; isBroken {
			found.Path = slices.Clone(path)
			findings = append(findings, found)
			delete(broken, e.references[i])
		}
		i++
	})
	c.Report(obj, findings...)
}

// has reports whether an object has, or may have, the key or port that a reference asks for.
func (e *entry) has(r reference) bool {
	if e.service != nil {
		return e.service.hasPort(r.port())
	}
	_, hasKey := slices.BinarySearch(e.keys, r.key)
	return hasKey || e.isOpen
}

// checkPart returns the finding, if there is one, for a key or port.
func (c *checker) checkPart(r reference) (none finding.Finding) {
	copies, subject := c.objects[r.address], ""
	if live := c.live[r.address].entry; live != nil && c.gone[r.address] == nil && !c.isPartial(r.namespace) {
		copies, subject = []*entry{live}, "the live "
	}
	if copies == nil || slices.ContainsFunc(copies, func(e *entry) bool { return e.has(r) }) {
		return none
	}
	// An empty one is there for a controller to fill, unless the change has emptied it.
	if r.kind != service && len(copies[0].keys) == 0 && subject == "" &&
		!slices.ContainsFunc(c.before[r.address], func(e *entry) bool { return e.has(r) && !e.isOpen }) {
		return none
	}
	subject += r.kind + " " + finding.Quote(r.name)
	if r.kind == service {
		return missingPort(subject, r.port(), copies)
	}
	if c.mentions().ofJobs[r.name] || c.keepsKey(r) {
		return none
	}
	found := finding.MissingKey.At(nil, "%s has no key %s", subject, finding.Quote(r.key)).
		WithHint("add the key, or set optional: true")
	// A Secret's key can be a piece of a value that was split in the wrong place, so only a typo's is shown.
	const mostCompared = 1000
	keys := slices.MinFunc(copies, func(a, b *entry) int { return slices.Compare(a.keys, b.keys) }).keys
	if meant := finding.Closest(r.key, keys[:min(len(keys), mostCompared)]); meant != "" &&
		(r.kind == configMap || finding.IsTypo(r.key, meant)) {
		found = found.WithHint("did you mean %s?", finding.Quote(meant))
	}
	return found
}

func missingPort(subject string, port intstr.IntOrString, copies []*entry) finding.Finding {
	found := finding.MissingPort.At(nil, "%s has no port %s", subject, quotePort(port))
	var choices []string
	for _, e := range copies {
		for _, own := range e.service.ports {
			if own.target == port && port.Type == intstr.Int {
				return found.WithHint("use %d: %d is the port of its pods", own.number, port.IntVal)
			}
			if port.Type == intstr.String && own.name != "" {
				choices = append(choices, finding.Quote(own.name))
			} else {
				choices = append(choices, fmt.Sprint(own.number))
			}
		}
	}
	return found.WithHint("use one of its ports: %s", listed(choices))
}

func quotePort(port intstr.IntOrString) string {
	if port.Type == intstr.String {
		return finding.Quote(port.StrVal)
	}
	return port.String()
}

func listed(words []string) string {
	const most = 8
	slices.Sort(words)
	if words = slices.Compact(words); len(words) > most {
		words = append(words[:most], "…")
	}
	return strings.Join(words, ", ")
}

// checkAbsent returns the finding, if there is evidence for one, for an object that the input lacks.
func (c *checker) checkAbsent(at address, from *entry, parts func(address) []reference) (none finding.Finding) {
	live, isRemoved := c.live[at], c.gone[at] != nil
	if live.entry != nil && !isRemoved || c.mayBeInInput(at, from) {
		return none
	}
	if c.Live != nil && apiVersions[at.kind] != "" && live == (liveEntry{}) && !isRemoved {
		return none // it may not be read, and is more likely there than not
	}
	subject := at.kind + " " + finding.Quote(at.name)
	if other := c.ofOtherKind(at, from, parts); other != nil {
		if other.kind != "Rollout" && c.mentions().mayMake(at) {
			return none
		}
		return finding.MissingObject.At(nil, "%s is a %s, not a %s", finding.Quote(at.name), other.kind, at.kind).
			WithHint("refer to it as a %s, or add the %s", other.kind, at.kind)
	}
	var meant *entry
	if near := c.unused()[address{kind: at.kind, namespace: at.namespace}]; near != nil {
		if meant = near().meant(at.name); meant != nil && !c.fits(meant, at, parts(at)) {
			meant = nil
		}
	}
	var found finding.Finding
	switch {
	case (isRemoved || live.isMissing) && at.kind == account && from.pods != nil:
		return none // admission refuses the pods
	case isRemoved:
		found = finding.MissingObject.At(nil, "the change removes %s", subject).WithHint("keep it, or remove the reference")
	case live.isMissing:
		found = finding.MissingObject.At(nil, "%s is neither in the input nor in namespace %s of the cluster", subject,
			at.namespace).WithHint("add it to the input, or create it first")
	case meant != nil:
		found = finding.MissingObject.At(nil, "the input has no %s, but has %s, which nothing uses", subject,
			finding.Quote(meant.stem()))
	}
	if found.Rule == nil || c.mentions().mayMake(at) {
		return none
	}
	if meant != nil {
		found = found.WithHint("did you mean %s?", finding.Quote(meant.stem()))
	}
	return found
}

// fits reports whether an object that no reference names is free to be the one that was meant. A mention in a
// command or a custom resource may be a use, or just the same word: it outweighs anything but a typo.
func (c *checker) fits(e *entry, wanted address, parts []reference) bool {
	mayBeMentioned := e.kind == secret || e.kind == configMap || e.kind == claim
	return !slices.ContainsFunc(parts, func(r reference) bool { return !e.has(r) }) &&
		(!mayBeMentioned || isTypo(wanted.name, e.stem()) || !c.mentions().mentioned[e.name])
}

// ofOtherKind returns an unused object that has the very name, and is of a kind that is easily mistaken for it.
func (c *checker) ofOtherKind(at address, from *entry, parts func(address) []reference) *entry {
	var kinds []string
	switch {
	case from.kind == autoscaler:
		kinds = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Rollout"}
	case at.kind == secret:
		kinds = []string{configMap}
	case at.kind == configMap:
		kinds = []string{secret}
	}
	for _, kind := range kinds {
		other := address{kind, at.namespace, at.name}
		if copies := c.objects[other]; copies != nil && (from.kind == autoscaler || !c.used[other]) &&
			slices.ContainsFunc(copies, func(e *entry) bool { return c.fits(e, at, parts(at)) }) {
			return copies[0]
		}
	}
	return nil
}

func (c *checker) findUnused() map[address]func() nearNames {
	byKind := map[address][]*entry{}
	for at, copies := range c.objects {
		if !c.used[at] && !copies[0].isCustom {
			key := address{kind: at.kind, namespace: at.namespace}
			byKind[key] = append(byKind[key], slices.MinFunc(copies, func(a, b *entry) int {
				return slices.Compare(a.keys, b.keys)
			}))
		}
	}
	unused := map[address]func() nearNames{}
	for key, entries := range byKind {
		unused[key] = sync.OnceValue(func() nearNames {
			slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.name, b.name) })
			return newNearNames(entries)
		})
	}
	return unused
}
