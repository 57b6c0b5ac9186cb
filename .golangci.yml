version: "2"
run:
  build-tags: [e2e, bench]
  timeout: 30m
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Data flows one way: each package names the only packages of ours that it may import.
    depguard:
      rules:
        server-rules:
          list-mode: lax
          files: [$all, "!$test", "!**/validator/apiserver/*.go"]
          deny: [{pkg: k8s.io/kubernetes, desc: only validator/apiserver imports the server's code}]
        test-servers:
          list-mode: lax
          files: [$all, "!$test", "!**/validator/testenv/**"]
          deny: [{pkg: github.com/fleetvet/fleetvet/validator/testenv, desc: it is for tests}]
        leaves:
          list-mode: lax
          files: ["**/schemas/*.go", "**/validator/finding/*.go", "**/validator/testenv/*.go", "!$test"]
          deny: &ours [{pkg: github.com/fleetvet/fleetvet, desc: see the import directions in docs/architecture.md}]
        above-finding:
          list-mode: lax
          files: ["**/validator/manifest/*.go", "**/validator/apiserver/*.go", "**/validator/placeholder/*.go", "**/report/*.go", "!$test"]
          allow: [github.com/fleetvet/fleetvet/validator/finding]
          deny: *ours
        above-manifest:
          list-mode: lax
          files: ["**/validator/cluster/*.go", "**/validator/karmada/*.go", "!$test"]
          allow: [github.com/fleetvet/fleetvet/validator/finding, github.com/fleetvet/fleetvet/validator/manifest]
          deny: *ours
        upgrade:
          list-mode: lax
          files: ["**/validator/upgrade/*.go", "!$test"]
          allow: [github.com/fleetvet/fleetvet/schemas, github.com/fleetvet/fleetvet/validator/finding]
          deny: *ours
        engine:
          list-mode: lax
          files: ["**/validator/*.go", "!$test"]
          deny:
            - {pkg: github.com/fleetvet/fleetvet/validator/fix, desc: fix builds on the validator}
            - {pkg: github.com/fleetvet/fleetvet/validator/webhook, desc: the webhook builds on the validator}
            - {pkg: github.com/fleetvet/fleetvet/report, desc: checks know nothing of output}
        front-ends:
          list-mode: lax
          files: ["**/validator/fix/*.go", "**/validator/webhook/*.go", "!$test"]
          allow: [github.com/fleetvet/fleetvet/schemas, github.com/fleetvet/fleetvet/validator]
          deny: *ours
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fleetvet/fleetvet]
