GO ?= go
TOOLS := $(CURDIR)/.tools
export CGO_ENABLED := 0

.PHONY: build test lint bench clean

build:
	$(GO) build -o bin/ ./cmd/...

test:
	$(GO) test ./...

lint: $(TOOLS)/golangci-lint
	$(GO) vet ./...
	$(TOOLS)/golangci-lint run ./...

# ROWS picks benchmarks by regular expression: make bench ROWS=Verify
ROWS ?= .
bench: build $(TOOLS)/in-toto-golang
	PATH="$(CURDIR)/bin:$(TOOLS):$$PATH" $(GO) test ./harness/bench -run '^$$' -bench '$(ROWS)' -benchtime 1x -timeout 2h

clean:
	rm -rf bin dist

$(TOOLS)/golangci-lint:
	GOBIN=$(TOOLS) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(TOOLS)/in-toto-golang:
	GOBIN=$(TOOLS) $(GO) install github.com/in-toto/in-toto-golang@v0.11.0

-include .make/*.mk
