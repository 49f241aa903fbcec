.PHONY: compat

# Needs every toolchain that docs/toolchains.md lists.
compat:
	$(GO) test -tags compat -count 1 -timeout 30m -v -run 'Toolchain|Soak' ./harness/compat
