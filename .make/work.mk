.PHONY: test-work

# The long forms of the tests that no work is lost: make test-work WORK='-sequences 100'
WORK ?= -sequences 10000 -kills 1000 -in-a-row 500
test-work:
	$(GO) test ./harness/work -count 1 -timeout 2h $(WORK)
