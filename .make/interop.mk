# Tests against other people's programs. They need Node.js 20, npm, and Chromium on PATH or in $CHROMIUM.
# SCREENSHOTS=FOLDER keeps pictures of the pages.
.PHONY: test-interop test-dist
test-interop: verifier-page $(TOOLS)/actionlint
	cd harness/interop && npm ci --ignore-scripts --omit=optional
	PATH="$(TOOLS):$$PATH" VERIFIER_PAGE="$(abspath $(DIST))/bailiff-verify.html" \
		$(GO) test ./harness -tags interop -count 1 -v -run 'Actionlint|JavaScript'

# These work on the last commit, from fresh clones, and take several minutes.
test-dist:
	$(GO) test ./harness -tags dist -count 1 -v -timeout 2h -run 'Release|README'

$(TOOLS)/actionlint:
	GOBIN=$(TOOLS) $(GO) install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
