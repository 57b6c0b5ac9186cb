package schemas

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	snapshotFormat = "fleetvet-schemas"
	// A snapshot has the lowest version that can hold it, so that a reader either knows all of it or refuses it.
	versionOfSchemas   = 1
	versionOfAdmission = 2
)

// A Snapshot is a cluster's schemas as plain data, to be saved or turned into a Set.
type Snapshot struct {
	Release     Release                    `json:"release,omitempty"`
	APIs        []API                      `json:"apis"`
	Definitions map[string]json.RawMessage `json:"definitions"`
	CRDs        []map[string]any           `json:"crds,omitempty"`
	Unread      Unread                     `json:"unread,omitempty"`
	// GitVersion is not saved, since a snapshot outlives patch releases.
	GitVersion string `json:"-"`
	// Admission is nil unless the user has asked for it.
	Admission *Admission `json:"admission,omitempty"`
}

// Admission holds the objects that a cluster's admission plugins go by. Both maps are keyed like "Kind.group".
type Admission struct {
	Objects map[string][]map[string]any `json:"objects"`
	Unread  Unread                      `json:"unread,omitempty"`
}

// Unread holds, by group version, why a cluster could not tell its kinds or their schemas.
type Unread map[string]error

// MarshalJSON writes each cause as its text.
func (u Unread) MarshalJSON() ([]byte, error) {
	texts := map[string]string{}
	for apiVersion, cause := range u {
		texts[apiVersion] = cause.Error()
	}
	return json.Marshal(texts)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (u *Unread) UnmarshalJSON(text []byte) error {
	var texts map[string]string
	err := json.Unmarshal(text, &texts)
	*u = Unread{}
	for apiVersion, cause := range texts {
		(*u)[apiVersion] = errors.New("when the snapshot was pulled, " + cause)
	}
	return err
}

// snapshotFile is the envelope of a saved snapshot or a cache entry.
type snapshotFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// SHA256 is the digest of Schemas as compact JSON, so that line ends and indentation may change.
	SHA256  string          `json:"sha256"`
	Schemas json.RawMessage `json:"schemas"`
}

// LiveSet returns the kinds of a snapshot that was just pulled, and so is known to be whole.
func (s *Snapshot) LiveSet() *Set {
	set := newSet(s.Release, s.kinds())
	set.Live, set.GitVersion, set.Unread = true, s.GitVersion, s.Unread
	return set
}

func (s *Snapshot) kinds() kindMap {
	kinds, shared := customKinds(s.CRDs), definitionsIn(s.Definitions)
	for _, api := range s.APIs {
		if custom := kinds[api.GroupVersionKind()]; custom != nil {
			custom.Verbs = api.Verbs
		} else {
			kinds.add(definedKind(api, shared))
		}
	}
	return kinds
}

// Encode returns the snapshot as a file, with only the definitions that its APIs need.
// The same schemas always give the same bytes.
func (s *Snapshot) Encode() ([]byte, error) {
	kept := &Snapshot{
		Release: s.Release, APIs: slices.Clone(s.APIs), Definitions: map[string]json.RawMessage{},
		Unread: s.Unread, Admission: s.Admission,
	}
	shared := definitionsIn(s.Definitions)
	for _, api := range s.APIs {
		if api.Definition == "" {
			continue
		}
		if _, err := shared.link(&Schema{Ref: api.Definition}); err != nil {
			return nil, fmt.Errorf("%s: %w", api, err)
		}
	}
	for name := range shared.unpacked {
		kept.Definitions[name] = s.Definitions[name]
	}
	for _, crd := range s.CRDs {
		kept.CRDs = append(kept.CRDs, trimCRD(crd))
	}
	slices.SortFunc(kept.APIs, func(a, b API) int { return cmp.Compare(a.String(), b.String()) })
	return kept.encode()
}

func (s *Snapshot) encode() ([]byte, error) {
	schemas, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	version := versionOfSchemas
	if s.Admission != nil {
		version = versionOfAdmission
	}
	text, err := json.Marshal(snapshotFile{snapshotFormat, version, digest(schemas), schemas})
	return append(text, '\n'), err
}

func digest(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// DecodeSnapshot reads what Encode wrote. It refuses a file that is cut off or changed.
func DecodeSnapshot(text []byte) (*Snapshot, error) {
	var file snapshotFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("the snapshot is cut off or corrupt: %w", err)
	}
	switch {
	case file.Format != snapshotFormat:
		return nil, errors.New("not a snapshot of schemas")
	case file.Version < versionOfSchemas || file.Version > versionOfAdmission:
		return nil, fmt.Errorf("the snapshot has format version %d, and this fleetvet reads versions %d to %d",
			file.Version, versionOfSchemas, versionOfAdmission)
	}
	// Marshal compacts it, and restores the escapes of <, > and & that a formatter such as jq takes out.
	if compact, err := json.Marshal(file.Schemas); err != nil || digest(compact) != file.SHA256 {
		return nil, errors.New("the snapshot is corrupt: its content does not match its checksum")
	}
	snapshot := &Snapshot{}
	if err := utiljson.Unmarshal(file.Schemas, snapshot); err != nil {
		return nil, fmt.Errorf("the snapshot is corrupt: %w", err)
	}
	return snapshot, nil
}
