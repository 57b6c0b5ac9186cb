package fix

import (
	"fmt"

	"github.com/fleetvet/fleetvet/validator/finding"
	"github.com/fleetvet/fleetvet/validator/object"
)

// A change is one edit that is made whole or not at all.
type change struct {
	// at is where the entry to edit starts, and path leads to it in its document. Paths outlast a round's edits.
	at   object.Location
	path object.Path
	// revision is that of the file to which at refers, once the change has been tried.
	revision int
	edit     func(*editor, object.Path)
	// within, if set, holds all that edit reads and writes. Otherwise the map or list that has the entry does.
	within object.Path
	// subject names the change to the user, and in each attempt alike.
	subject string
	// note is told to the user if the change is made.
	note string
	// confirm, if set, returns an error if the edited files show that the change was wrong.
	confirm func(*state) error

	// uses are the fields that the entry gives their value: several, if overlays or overrides share it.
	uses []use
	// isMove is set for a move to another apiVersion.
	isMove bool
	// uncovers is set if the change lets a part be checked that could not be, and whose errors are not its doing.
	uncovers bool
	// known holds the errors that there were before the change was made.
	known map[errorKey]bool
}

// A use is a field of an object as it is checked.
type use struct {
	obj     object.Ref
	overlay string
	path    object.Path
}

func (c change) subtree() object.Path {
	if c.within != nil {
		return c.within
	}
	return c.path.Parent()
}

func (c change) key() string { return c.at.File + " " + c.subject }

// changeFor returns a change, with no edit yet, to the entry at which a finding is located.
func changeFor(found finding.Finding) change {
	c := change{at: *found.Location, path: found.SourcePath, subject: subjectOf(found)}
	c.uses = []use{{found.Object, found.Unit, found.Path}}
	if found.Override != nil {
		c.uses = append(c.uses, use{found.Override.Policy(), found.Unit, found.Override.Path})
	}
	return c
}

// fieldChange returns a change to the entry that gives an object's field its value.
func fieldChange(obj *object.Object, field object.Path, subject string, edit func(*editor, object.Path)) change {
	at, path := obj.Source.Trace(field)
	return change{at: at, path: path, subject: subject, edit: edit, uses: []use{{obj.Ref, obj.Unit, field}}}
}

// subjectOf names the change that would fix a finding.
func subjectOf(found finding.Finding) string {
	switch {
	case found.Override != nil: // one step may fail on many templates, and is fixed once
		return found.Override.Kind + " " + found.Override.Name + ", " + found.Override.Path.String()
	case isOldAPI(found):
		return versionName(found.Object)
	}
	return fieldName(found.Object, found.Path)
}

func versionName(obj object.Ref) string { return obj.APIVersion + " " + obj.String() }

func fieldName(obj object.Ref, path object.Path) string {
	if name := obj.String(); name == "" || len(path) == 0 {
		return name + path.String()
	}
	return obj.String() + ", " + path.String()
}

// declined is the edit of a change that needs a person's decision.
func declined(format string, args ...any) func(*editor, object.Path) {
	return func(e *editor, _ object.Path) { e.leave(fmt.Errorf(format, args...)) }
}
