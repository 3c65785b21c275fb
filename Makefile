# Every target compiles with the same settings, so that they share one build cache.
export CGO_ENABLED := 0

# Tools, servers and benchmark inputs are installed here on first use.
LAKEFERRY_BED ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lakeferry-bed
export LAKEFERRY_BED

GOLANGCI_LINT_VERSION := v2.15.0
WORKFLOWCHECK_VERSION := v0.6.0
GOLANGCI_LINT := $(LAKEFERRY_BED)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
WORKFLOWCHECK := $(LAKEFERRY_BED)/workflowcheck-$(WORKFLOWCHECK_VERSION)/workflowcheck
PYTHON := go run ./internal/testbed/python

.PHONY: build test lint interop soak bench

# The lakeferry binary.
build:
	go build -o lakeferry .

# Everything that needs only Go.
test:
	go test ./...

# Needs Python 3.11 or later too.
lint: $(GOLANGCI_LINT) $(WORKFLOWCHECK)
	go vet -tags interop ./...
	$(GOLANGCI_LINT) run ./...
	$(WORKFLOWCHECK) ./workflows/...
	$(PYTHON) -m ruff check --no-cache testdata
	$(PYTHON) -m ruff format --check --no-cache testdata
	$(PYTHON) -m mypy --strict --cache-dir=$(LAKEFERRY_BED)/mypy testdata

# Real Spark judges the binary. Needs Python, Java 17 and Maven. Example: make interop ARGS='-run Types -v'
interop:
	go test -tags interop -count=1 -timeout=45m -parallel=4 -skip='Soak$$' ./internal/testbed/interop $(ARGS)

# The seeded tests, run for much longer, and denser variants of some interop tests. Needs what interop needs.
soak:
	LAKEFERRY_SOAK=1 go test -count=1 -timeout=2h -tags interop -run='Soak$$' ./...

# Times Lakeferry beside its peers; see docs/benchmarks.md. Example: make bench ARGS='-scale 0.1'
bench:
	go run ./internal/testbed/bench $(ARGS)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(WORKFLOWCHECK):
	GOBIN=$(@D) go install go.temporal.io/sdk/contrib/tools/workflowcheck@$(WORKFLOWCHECK_VERSION)
