# Installing and packaging. docs/install.md describes what each target leaves.
PREFIX ?= /usr/local
DIST ?= dist
# A tagged commit is its release; any other sorts before every release.
VERSION ?= $(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null | cut -c2- | grep . \
	|| TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=0.0.0+%cd.%h 2>/dev/null || echo 0.0.0)
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)
DIST_ARCHES ?= amd64 arm64
VERIFIER_PLATFORMS ?= darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

RELEASE_BUILD = build -trimpath -buildvcs=false \
	-ldflags '-s -w -buildid= -X github.com/bailiff/bailiff/cmd/internal/cli.version=$(VERSION)'
DIST_WORK = $(DIST)/.work
SHARE = $(DIST_WORK)/share
PACKAGE = PREFIX=$(PREFIX) VERSION=$(VERSION) SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) sh harness/release/package.sh

.PHONY: install uninstall dist verifier-page release-files

# The programs for this machine, and the completions and manual that come from running them.
release-files:
	rm -rf $(DIST_WORK)
	mkdir -p $(addprefix $(SHARE)/,man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d)
	$(GO) $(RELEASE_BUILD) -o $(DIST_WORK)/host/ ./cmd/...
	$(GO) run ./harness/release man $(DIST_WORK)/host/bailiff $(SHARE)/man/man1
	gzip -9n $(SHARE)/man/man1/*.1
	$(DIST_WORK)/host/bailiff completion bash > $(SHARE)/bash-completion/completions/bailiff
	$(DIST_WORK)/host/bailiff completion zsh > $(SHARE)/zsh/site-functions/_bailiff
	$(DIST_WORK)/host/bailiff completion fish > $(SHARE)/fish/vendor_completions.d/bailiff.fish

install: release-files
	$(PACKAGE) install $(DIST_WORK)/host $(SHARE) "$(DESTDIR)$(PREFIX)"

uninstall:
	$(PACKAGE) uninstall "$(DESTDIR)$(PREFIX)"

verifier-page:
	mkdir -p $(DIST_WORK)
	GOOS=js GOARCH=wasm $(GO) $(RELEASE_BUILD) -o $(DIST_WORK)/verifier.wasm ./cmd/internal/wasm
	$(GO) run ./harness/release page $(DIST_WORK)/verifier.wasm "$$($(GO) env GOROOT)/lib/wasm/wasm_exec.js" > $(DIST)/bailiff-verify.html

dist: release-files
	rm -f $(DIST)/bailiff* $(DIST)/SHA256SUMS
	$(MAKE) verifier-page
	set -e; for arch in $(DIST_ARCHES); do \
		GOOS=linux GOARCH=$$arch $(GO) $(RELEASE_BUILD) -o $(DIST_WORK)/$$arch/ ./cmd/...; \
		$(PACKAGE) archive $(DIST_WORK)/$$arch $(SHARE) $$arch $(DIST); \
		$(PACKAGE) deb $(DIST_WORK)/$$arch $(SHARE) $$arch $(DIST); \
	done
	set -e; for platform in $(VERIFIER_PLATFORMS); do \
		export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
		$(GO) $(RELEASE_BUILD) -o $(DIST)/bailiff-verify-$(VERSION)-$$platform$$($(GO) env GOEXE) ./cmd/bailiff-verify; \
	done
	cd $(DIST) && LC_ALL=C sh -c 'sha256sum bailiff*' > SHA256SUMS
