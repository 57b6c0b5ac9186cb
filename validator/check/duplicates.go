package check

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
	"github.com/fleetvet/fleetvet/validator/source"
)

// duplicates finds the objects that a group has more than once. Its zero value is ready.
type duplicates struct {
	mu    sync.Mutex
	first map[object.Key]occurrence
	// repeated holds every copy of the objects that have more than one.
	repeated map[object.Key][]occurrence
}

type occurrence struct {
	apiVersion       string
	location         object.Location
	hasIgnoreComment bool
	isRendered       bool
	// owner is nil unless a controller applies it.
	owner *object.Ref
}

func (d *duplicates) add(obj *object.Object, owner object.Ref) {
	if object.Field[string](obj.Content, "metadata", "name") == "" || source.HasRandomName(obj) ||
		obj.Unit != "" && object.IsHook(obj.Content) {
		return // each is a new object
	}
	id := obj.Ref.Key()
	hasIgnoreComment := obj.Source.Ignores(finding.DuplicateObject.ID, nil) ||
		owner.Kind != "" && obj.Source.Ignores(finding.ContestedObject.ID, nil)
	this := occurrence{obj.Ref.APIVersion, obj.Source.Start(), hasIgnoreComment, obj.Unit != "", nil}
	if owner.Kind != "" {
		if this.owner = new(owner); yields(obj) {
			return
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.first == nil {
		d.first, d.repeated = map[object.Key]occurrence{}, map[object.Key][]occurrence{}
	}
	switch first, isRepeat := d.first[id]; {
	case !isRepeat:
		d.first[id] = this
	case d.repeated[id] == nil:
		d.repeated[id] = []occurrence{first, this}
	default:
		d.repeated[id] = append(d.repeated[id], this)
	}
}

// yields reports whether a controller leaves an object to another that has it.
func yields(obj *object.Object) bool {
	return source.IsNeverDeleted(obj) || object.HasFluxMark(obj.Content, "ssa", "IfNotPresent") ||
		object.HasFluxMark(obj.Content, "ssa", "Ignore")
}

// mostRepeatsInFolder is how many objects plain files may repeat of each other before they look like alternatives.
const mostRepeatsInFolder = 3

func (d *duplicates) report(to *finding.Collector, group *source.Group, areAlternatives func(a, b string) bool) {
	var acrossFiles []finding.Finding
	for id, copies := range d.repeated {
		slices.SortFunc(copies, func(a, b occurrence) int {
			return cmp.Or(a.location.Compare(b.location), cmp.Compare(fmt.Sprint(a.owner), fmt.Sprint(b.owner)))
		})
		// What starts a controller off is often also among what it then applies.
		owned := map[object.Location]bool{}
		for _, each := range copies {
			owned[each.location] = owned[each.location] || each.owner != nil
		}
		copies = slices.DeleteFunc(copies, func(each occurrence) bool { return each.owner == nil && owned[each.location] })
		for _, later := range copies[1:] {
			found := finding.DuplicateObject.At(nil, "the same object is also at %s", copies[0].location).
				WithHint("rename or remove one: whichever is applied last replaces the other")
			if first := copies[0].owner; first != nil && later.owner != nil && *first != *later.owner {
				found = finding.ContestedObject.At(nil, "%s applies it, and so does %s", later.owner, first).
					WithHint("leave it to one of them: each takes it from the other, and may prune it")
			}
			found.Object = object.Ref{APIVersion: later.apiVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
			if found.Location, found.HasIgnoreComment = &later.location, later.hasIgnoreComment; group.IsNamed() {
				found.Targets = []finding.TargetRef{{Cluster: group.Name}}
			}
			isInOneFile := later.location.File == copies[0].location.File
			if later.isRendered || group.IsNamed() || isInOneFile || to.IsIgnored(found) {
				to.Add(found)
			} else if !areAlternatives(copies[0].location.File, later.location.File) {
				acrossFiles = append(acrossFiles, found)
			}
		}
	}
	if len(acrossFiles) > mostRepeatsInFolder {
		first := slices.MinFunc(acrossFiles, finding.Compare)
		first.Related = &finding.Related{Message: fmt.Sprintf("these files have %d such repeats", len(acrossFiles))}
		acrossFiles = []finding.Finding{first.WithHint(
			"rename or remove the repeats or, if the files are alternatives, keep them in folders of their own")}
	}
	to.Add(acrossFiles...)
}
