VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/fleetvet-tools
LINTER := $(TOOLS)/v2.15.0/golangci-lint
ACTIONLINT := $(TOOLS)/v1.7.12/actionlint

.PHONY: build test e2e bench lint vet-others dist docs profile catalog

build:
	go build -ldflags '-s -X main.version=$(VERSION)' -o bin/fleetvet ./cmd/fleetvet

# The first run builds kube-apiserver and etcd from their Go modules.
test:
	go test -timeout 30m ./...

# Needs micromamba, for old servers and helm.
e2e:
	go test -tags e2e -timeout 60m -run '^TestE2E' ./...
	go test -race -timeout 60m ./validator/webhook

bench:
	go test -tags bench -timeout 60m -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -v ./cmd/fleetvet

lint: $(LINTER) $(ACTIONLINT)
	go vet -pgo=off -tags e2e,bench ./...
	$(LINTER) run
	$(ACTIONLINT) .github/workflows/*.yml

# Each tool's folder is named for its version.
$(LINTER):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(notdir $(@D))

$(ACTIONLINT):
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@$(notdir $(@D))

vet-others:
	GOOS=darwin GOARCH=arm64 go vet -pgo=off ./...
	GOOS=windows GOARCH=amd64 go vet -pgo=off ./...

# This platform's archive, as a release has it.
dist: NAME = fleetvet_$(VERSION:v%=%)_$(shell go env GOOS)_$(shell go env GOARCH)
dist:
	rm -rf dist
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$(NAME)/ ./cmd/fleetvet
	cp README.md CHANGELOG.md dist/$(NAME)
	cd dist && tar -czf $(NAME).tar.gz -C $(NAME) $$(ls $(NAME)) && rm -r $(NAME)
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) $(NAME).tar.gz >$(NAME).tar.gz.sha256

# Rewrites the generated references, and the output that the docs show.
docs:
	go test ./cmd/fleetvet -run '^TestDocs' -update

# Rewrites the profile that guides the compiler. The next build compiles everything again.
profile:
	go test -pgo=off -tags bench -run '^$$' -bench WriteProfile -benchtime 1x ./cmd/fleetvet -update

# Pulls one release (RELEASE=1.34, or karmada) from real servers into the built-in catalog.
catalog:
	go test -timeout 30m ./schemas -run '^TestCatalog$$' -release $(RELEASE) -update
