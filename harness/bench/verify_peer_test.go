package bench

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
)

// The layout asks as little as in-toto can: one signed link, and no rules about files.
const recordBoth = `set -e
cd "$0"
printf '{"signatures":[],"signed":{"_type":"layout","expires":"2999-01-01T00:00:00Z","readme":"","inspect":[],"keys":{%s},
	"steps":[{"_type":"step","name":"step","threshold":1,"pubkeys":["%s"],"expected_command":["true"],"expected_materials":[],"expected_products":[]}]}}' \
	"$(in-toto-golang key layout key.pub)" "$(in-toto-golang key id key.pub)" >root.layout
in-toto-golang sign -f root.layout -k key.pem -o root.layout
bailiff keys export >anchors
cd "$1"
in-toto-golang run -n step -k "$0/key.pem" -d "$0" -m . -p . -- true
bailiff run --receipt "$0/receipt" -- true`

func BenchmarkVerifyOne(b *testing.B) {
	FreshState(b)
	tree, evidence := GoTrees(b, 9), b.TempDir()
	public, private, err := ed25519.GenerateKey(nil)
	Must(b, err)
	writePEM := func(name, kind string, der []byte) {
		Must(b, os.WriteFile(filepath.Join(evidence, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	Must(b, err)
	writePEM("key.pem", "PRIVATE KEY", der)
	der, err = x509.MarshalPKIXPublicKey(public)
	Must(b, err)
	writePEM("key.pub", "PUBLIC KEY", der)
	Command(b, evidence, "sh", "-c", recordBoth, evidence, tree).Run()

	b.Run("no-op", func(b *testing.B) {
		times := Medians(7,
			Command(b, evidence, "in-toto-golang", "verify", "--layout", "root.layout", "--layout-keys", "key.pub"),
			Command(b, evidence, "bailiff-verify", "--anchors", "anchors", "receipt"))
		ReportRatio(b, times[0], times[1], "x-faster")
		ReportMillis(b, times[1], "verify")
	})
	b.Run("tree", func(b *testing.B) {
		times := Medians(3,
			Command(b, tree, "sh", "-c", `find . -type f -print0 | xargs -0 -P "$(nproc)" cat >/dev/null`),
			Command(b, evidence, "bailiff-verify", "--anchors", "anchors", "--tree", tree, "receipt"))
		ReportRatio(b, times[1], times[0], "x-cat")
		ReportMillis(b, times[1], "verify")
	})
}
