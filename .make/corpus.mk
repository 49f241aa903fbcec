.PHONY: corpus corpus-soak mutation golden

corpus: build
	bin/bailiff corpus replay

# Looks for flakes: make corpus-soak ROUNDS=5
ROUNDS ?= 20
corpus-soak: build
	@for round in $$(seq $(ROUNDS)); do \
		start=$$(date +%s); out=$$(bin/bailiff corpus replay) || { echo "$$out" | grep -v '  ok  '; exit 1; }; \
		echo "round $$round: $$(($$(date +%s) - start)) s"; \
	done

mutation: build
	@kept=$$(mktemp -d) && trap 'rm -r "$$kept"' EXIT && \
		bin/bailiff corpus replay --keep "$$kept" >/dev/null && $(GO) run ./harness/mutation "$$kept"

# Writes the golden receipts anew. Only a new format version calls for that.
GOLDEN := EO-01 EO-03 EO-06 OC-02 OC-03 IE-01 IE-02 IE-05 CX-02 CX-10 EC-07 PE-03 RD-02 TR-05
golden: build
	@programs=$$(mktemp -d) && trap 'rm -r "$$programs"' EXIT && cp bin/* "$$programs" && rm -rf corpus/golden && \
		"$$programs/bailiff" corpus replay --keep corpus/golden $(GOLDEN)
