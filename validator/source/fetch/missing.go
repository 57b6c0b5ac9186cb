package fetch

import (
	"errors"

	"github.com/fleetvet/fleetvet/validator/finding"
)

// A MissingError is the error of something that needs a remote source, which is not at hand.
type MissingError struct {
	Address string
	Err     error
}

func (e *MissingError) Error() string { return e.Err.Error() }
func (e *MissingError) Unwrap() error { return e.Err }

// GapFor returns the gap that an error leaves, with the remote source that is missing if it has a MissingError.
func GapFor(source string, err error) finding.Gap {
	gap := finding.Gap{Source: source, Reason: err.Error(), IsUncached: errors.Is(err, ErrNotCached)}
	if missing, isMissing := errors.AsType[*MissingError](err); isMissing {
		gap.Remote = Shown(missing.Address)
	}
	return gap
}
