package apiserver

import "github.com/fleetvet/fleetvet/validator/object"

// Updated returns what a release would store on replacing old with doc, whether its rules allow that or not.
func (r *Strategy) Updated(doc, old object.Document, release int) (_ object.Document, err error) {
	defer Survive(&err)
	obj, _, err := r.decode(doc)
	if err != nil {
		return nil, err
	}
	stored, _, err := r.decode(old)
	if err != nil {
		return nil, err
	}
	if _, err := r.replace(obj, stored); err != nil {
		return nil, err
	}
	updated, err := r.encode(obj, object.RefOf(doc).APIVersion)
	return r.skew(release).withoutNewDefaults(updated, doc), err
}
