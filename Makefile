# One set of build flags everywhere: any difference compiles the EC2 SDK again, which takes minutes.
export CGO_ENABLED := 0
export PATH := $(CURDIR)/.tools/bin:$(PATH)

FUNCTIONS := $(notdir $(wildcard functions/*))
DIST := dist
BIN := bin/functions
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
SETTINGS := burstguard.yaml
STACK := burstguard
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/burstguard/burstguard/shared/internal/version.override=$(VERSION)
SHA256SUM := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
INTERPRETER := shared/internal/test/emulator/interpreter

GOVULNCHECK := go run golang.org/x/vuln/cmd/govulncheck@v1.11.0
GO_LICENSES := go run github.com/google/go-licenses/v2@v2.0.1
# freetype offers a choice of two licences, which go-licenses cannot read. NOTICE names the one taken.
UNREAD_LICENCES := --ignore github.com/golang/freetype
# Code under these may be linked into an Apache-2.0 program. MPL-2.0 asks for its source, which the archives carry.
ALLOWED_LICENCES := Apache-2.0,BSD-2-Clause,BSD-3-Clause,ISC,MIT,MPL-2.0,Unicode-DFS-2016

# For commands that have no business with a real account. The tests also see to this themselves.
OFFLINE := env -u AWS_PROFILE -u AWS_SESSION_TOKEN AWS_EC2_METADATA_DISABLED=true \
	AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing AWS_REGION=us-east-1 AWS_ENDPOINT_URL=http://127.0.0.1:9 \
	AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null \
	CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=true

.PHONY: help demo docs test soak mutants bench build functions dist archives templates installs tools lint api synth emulator tofu browser
.PHONY: licences vulncheck

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Run a small fleet through a few simulated days
	@go run ./cmd/burstguard demo

docs: ## Write the settings' schema and the generated parts of docs/reference/
	go generate ./shared/internal/input/schema
	$(OFFLINE) BURSTGUARD_WRITE_DOCS=1 go test -vet=off -count=1 -run TestTheReference ./internal/reference ./shared/internal/model/owner ./shared/cli

test: ## Run the tests; needs Go and Node
	$(OFFLINE) go test ./...

soak: ## Run 10,000 seeds of the fault campaign; takes minutes
	$(OFFLINE) BURSTGUARD_SOAK=10000 go test -count=1 -timeout 0 -v -run 'Campaign$$' ./shared/internal/test/campaign

mutants: ## Show that the fault campaign fails when a safeguard is removed
	$(OFFLINE) BURSTGUARD_MUTANTS=1 go test -count=1 -timeout 30m -v -run Safeguard ./shared/internal/test/campaign

bench: export BURSTGUARD_CORPUS ?= $(abspath $(wildcard ../shared/corpus))
bench: ## Measure diagnosis, outcome, planning speed and sweeps; takes minutes
	$(OFFLINE) go test -run '^$$' -bench . -benchtime 1x -timeout 0 -p 1 ./shared/internal/test/bench ./shared/internal/test/emulator ./shared/cli

build: functions ## Build bin/burstguard, and the functions
	go build -o bin/burstguard ./cmd/burstguard

# The flags are those of infra/burstguard/bundle.go.
functions: ## Build the functions for Lambda in bin/functions/
	for name in $(FUNCTIONS); do \
		GOOS=linux GOARCH=arm64 go build -tags=lambda.norpc -ldflags='$(LDFLAGS)' -o $(BIN)/$$name/bootstrap ./functions/$$name || exit; \
	done

dist: archives templates ## Write a release to dist/; each of PLATFORMS compiles the EC2 SDK, which takes minutes
	cd $(DIST) && $(SHA256SUM) *.tar.gz *.template.json functions/*.zip >SHA256SUMS

archives: ## Write the command line's archive for each of PLATFORMS to dist/
	mkdir -p $(DIST)
	rm -f $(DIST)/burstguard_*.tar.gz
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
	$(GO_LICENSES) save $(UNREAD_LICENCES) --save_path "$$stage/licences" ./cmd/... ./functions/... && \
	for platform in $(PLATFORMS); do \
		name=burstguard_$${platform%/*}_$${platform#*/} && mkdir "$$stage/$$name" && \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -ldflags='$(LDFLAGS)' -o "$$stage/$$name/" ./cmd/burstguard && \
		cp -R *.md LICENSE NOTICE burstguard.yaml docs "$$stage/licences" "$$stage/$$name" && \
		tar -C "$$stage" -czf $(DIST)/$$name.tar.gz $$name || exit; \
	done

templates: functions ## Write the plain templates (stack, hub, scan role) and the function zips to dist/, for SETTINGS and STACK
	rm -f $(DIST)/functions/*.zip $(DIST)/*.template.json
	$(OFFLINE) go run ./infra/plain -binaries $(BIN) -out $(DIST) -settings '$(SETTINGS)' -name '$(STACK)'

installs: ## Install from git, from a release and into another CDK app, and run each; takes minutes
	$(OFFLINE) BURSTGUARD_INSTALL=1 go test -count=1 -timeout=40m -v ./internal/installtest

tools: ## Install what lint, api, synth and emulator need into .tools/; needs micromamba
	bash .ci/install-tools

lint: ## Check formatting, go vet, golangci-lint and the types of the JavaScript
	@unformatted=$$(go list -f '{{.Dir}}' ./... | while read -r dir; do gofmt -l "$$dir"/*.go; done); \
		test -z "$$unformatted" || { echo "gofmt would change:"; echo "$$unformatted"; exit 1; }
	go vet ./...
	golangci-lint run
	npm --prefix $(INTERPRETER) run --silent check

api: ## Check that the exported Go API is compatible with the released one
	bash .ci/check-api

licences: ## Check that every dependency's licence fits Apache-2.0
	$(GO_LICENSES) check $(UNREAD_LICENCES) --include_tests --allowed_licenses $(ALLOWED_LICENCES) ./...

vulncheck: ## Look for known vulnerabilities in the code that is linked; reads Go's vulnerability database
	$(GOVULNCHECK) ./...

synth: ## Build the functions and synthesize the stack offline; validation and cdk-nag findings are fatal
	$(OFFLINE) cdk synth --no-notices --no-lookups --quiet

emulator: ## Run the real binaries against emulators of Lambda, Step Functions and AWS
	$(OFFLINE) BURSTGUARD_EMULATOR=1 go test -count=1 -timeout=20m ./shared/internal/test/emulator

tofu: ## Check and patch with real OpenTofu against moto; installs 1.3 GB unless BURSTGUARD_TOFU names a prefix that has it
	test -n "$$BURSTGUARD_TOFU" || bash .ci/install-tools tofu
	$(OFFLINE) BURSTGUARD_TOFU="$${BURSTGUARD_TOFU:-$(CURDIR)/.tools/tofu}" \
		go test -count=1 -timeout=20m -v -run OpenTofu ./shared/internal/test/emulator

browser: export BURSTGUARD_BROWSER ?= chromium
browser: ## Lay out the page of each --html in headless Chromium
	$(OFFLINE) go test -count=1 -run InABrowser ./shared/cli
