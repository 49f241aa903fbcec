# Runs every fuzz target in turn: make fuzz FUZZTIME=30s FUZZ=./receipt/...
# Minimizing is cut short, or a target with long seeds spends all its time on that.
FUZZTIME ?= 10m
FUZZ ?= ./...

.PHONY: fuzz
fuzz:
	@set -e; for package in $$($(GO) list $(FUZZ)); do \
		for target in $$($(GO) test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			$(GO) test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x; \
		done; \
	done
