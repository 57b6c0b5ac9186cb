- id: fleetvet
  name: fleetvet
  description: Say what the API server will say of the repository's manifests.
  language: golang
  entry: fleetvet check
  # CRDs, overlays and policies bear on other files, so whole folders are checked, not the staged files.
  args: [.]
  pass_filenames: false
  files: (?i)(\.(ya?ml|json)|(^|/)Kustomization)$
