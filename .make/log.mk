.PHONY: test-log-kills test-log-s3 test-log-vectors

KILLS ?= 50

test-log-kills:
	$(GO) test ./cmd/bailiff-log -count 1 -v -run 'Kills|ShareAFolder' -kills $(KILLS)

# Needs mariadbd (Debian: mariadb-server-core) and weed (conda-forge: seaweedfs) on PATH.
test-log-s3:
	PATH="$$PATH:/usr/sbin" $(GO) test -tags s3 ./cmd/bailiff-log -count 1 -v -run S3 -kills $(KILLS)

# MERKLE_VECTORS names the testdata folder of github.com/transparency-dev/merkle.
test-log-vectors:
	MERKLE_VECTORS="$(MERKLE_VECTORS)" $(GO) test -tags vectors ./verifier/logproof -count 1 -v -run PublishedVectors
