.PHONY: demo

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" sh .make/demo.sh
