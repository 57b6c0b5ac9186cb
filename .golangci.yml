version: "2"
run:
  build-tags: [e2e, bench]
  timeout: 30m
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, misspell, nolintlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Data flows one way: each package names the only packages of ours that it may import.
    depguard:
      rules:
        server-rules:
          list-mode: lax
          files: [$all, "!$test", "!**/validator/apiserver/**.go"]
          deny: [{pkg: k8s.io/kubernetes, desc: only validator/apiserver imports the server's code}]
        test-servers:
          list-mode: lax
          files: [$all, "!$test", "!**/validator/testenv/**"]
          deny: [{pkg: github.com/fleetvet/fleetvet/validator/testenv, desc: it is for tests}]
        leaves:
          list-mode: lax
          files: ["**/schemas/**.go", "**/validator/object/*.go", "**/validator/memo/*.go", "**/testenv/*.go", "!$test"]
          allow:
            - github.com/fleetvet/fleetvet/schemas/limits
            - github.com/fleetvet/fleetvet/validator/object
            - github.com/fleetvet/fleetvet/validator/memo
          deny: &ours [{pkg: github.com/fleetvet/fleetvet, desc: see the table of packages in docs/architecture.md}]
        findings:
          list-mode: lax
          files: ["**/validator/finding/*.go", "**/report/*.go", "!$test"]
          allow:
            - github.com/fleetvet/fleetvet/validator/object
            - github.com/fleetvet/fleetvet/validator/finding
          deny: *ours
        texts:
          list-mode: lax
          files: ["**/validator/scope/*.go", "**/validator/manifest/*.go", "**/validator/placeholder/*.go", "**/validator/diff/*.go", "!$test"]
          allow:
            - github.com/fleetvet/fleetvet/schemas
            - github.com/fleetvet/fleetvet/validator/object
            - github.com/fleetvet/fleetvet/validator/memo
            - github.com/fleetvet/fleetvet/validator/finding
          deny: *ours
        inputs:
          list-mode: lax
          files: ["**/validator/source/**.go", "**/validator/cluster/*.go", "**/validator/karmada/**.go", "!$test"]
          allow:
            - github.com/fleetvet/fleetvet/schemas
            - github.com/fleetvet/fleetvet/validator/object
            - github.com/fleetvet/fleetvet/validator/memo
            - github.com/fleetvet/fleetvet/validator/finding
            - github.com/fleetvet/fleetvet/validator/scope
            - github.com/fleetvet/fleetvet/validator/manifest
            - github.com/fleetvet/fleetvet/validator/placeholder
            - github.com/fleetvet/fleetvet/validator/source
            - github.com/fleetvet/fleetvet/validator/cluster
            - github.com/fleetvet/fleetvet/validator/karmada/interpreter
          deny: *ours
        checks:
          list-mode: lax
          files: ["**/validator/apiserver/**.go", "**/validator/apply/*.go", "**/validator/upgrade/**.go", "**/validator/structure/*.go", "**/validator/references/*.go", "**/validator/*.go", "!$test"]
          allow:
            - github.com/fleetvet/fleetvet/schemas
            - github.com/fleetvet/fleetvet/validator/object
            - github.com/fleetvet/fleetvet/validator/memo
            - github.com/fleetvet/fleetvet/validator/finding
            - github.com/fleetvet/fleetvet/validator/scope
            - github.com/fleetvet/fleetvet/validator/manifest
            - github.com/fleetvet/fleetvet/validator/placeholder
            - github.com/fleetvet/fleetvet/validator/apiserver
            - github.com/fleetvet/fleetvet/validator/apply
            - github.com/fleetvet/fleetvet/validator/upgrade
            - github.com/fleetvet/fleetvet/validator/structure
            - github.com/fleetvet/fleetvet/validator/references
          deny: *ours
        fleet:
          list-mode: lax
          files: ["**/validator/fleet/*.go", "!$test"]
          allow:
            - github.com/fleetvet/fleetvet/schemas
            - github.com/fleetvet/fleetvet/validator/object
            - github.com/fleetvet/fleetvet/validator/memo
            - github.com/fleetvet/fleetvet/validator/finding
            - github.com/fleetvet/fleetvet/validator/scope
            - github.com/fleetvet/fleetvet/validator/manifest
            - github.com/fleetvet/fleetvet/validator/placeholder
            - github.com/fleetvet/fleetvet/validator/apiserver
            - github.com/fleetvet/fleetvet/validator/upgrade
            - github.com/fleetvet/fleetvet/validator/structure
            - github.com/fleetvet/fleetvet/validator/references
            - github.com/fleetvet/fleetvet/validator/apply
            - github.com/fleetvet/fleetvet/validator/karmada
            - github.com/fleetvet/fleetvet/validator/cluster
            - github.com/fleetvet/fleetvet/validator$
          deny: *ours
        drivers:
          list-mode: lax
          files: ["**/validator/**.go", "!$test"]
          deny: [{pkg: github.com/fleetvet/fleetvet/report, desc: checks know nothing of output}]
    lll:
      line-length: 120
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fleetvet/fleetvet]
