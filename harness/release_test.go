//go:build dist

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/bailiff/bailiff/harness/rig"
)

func shell(t *testing.T, dir, commands string, env ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", commands)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", commands, err, out[max(0, len(out)-6000):])
	}
	return string(out)
}

func freshClone(t *testing.T) string {
	clone := filepath.Join(t.TempDir(), "bailiff")
	shell(t, "..", `git clone -q . "$CLONE"`, "CLONE="+clone)
	return clone
}

func TestRelease(t *testing.T) {
	first, second := freshClone(t), filepath.Join(t.TempDir(), "elsewhere")
	shell(t, first, `git clone -q . "$SECOND"; make dist; cd dist; sha256sum -c SHA256SUMS`, "SECOND="+second)
	shell(t, second, `umask 077; find . -type f -exec chmod go= {} +; TZ=Asia/Tokyo make dist; diff dist/SHA256SUMS "$FIRST/dist/SHA256SUMS"`, "FIRST="+first)

	for name, install := range map[string]string{
		"deb": `mkdir -p "$TO/var/lib/dpkg"
			dpkg --root "$TO" --log /dev/null --force-script-chrootless --force-not-root --install dist/*_$ARCH.deb; ln -s usr/bin "$TO/bin"`,
		"archive":      `tar -xf dist/*-linux-$ARCH.tar.gz -C "$TO" --strip-components=1`,
		"make install": `make install PREFIX="$TO"; make uninstall PREFIX="$TO"; [ -z "$(find "$TO" -type f)" ]; make install PREFIX="$TO"`,
		// Only this module comes from git; the clone stands in for its host.
		"go install": `commit=$(git rev-parse HEAD); git checkout -qB main; cd "$TO"
			export GOBIN="$TO/bin" GOPRIVATE=github.com/bailiff GIT_CONFIG_COUNT=1 GIT_ALLOW_PROTOCOL=file
			export GIT_CONFIG_KEY_0="url.file://$CLONE.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/bailiff/bailiff
			go install "github.com/bailiff/bailiff/cmd/...@$commit"`,
	} {
		t.Run(name, func(t *testing.T) {
			prefix := t.TempDir()
			shell(t, first, install, "TO="+prefix, "ARCH="+runtime.GOARCH, "CLONE="+first)
			p := rig.NewProject(t, helloProject)
			p.Commit()
			out := shell(t, p.Root, `bailiff --version; bailiff run --receipt ../r -- make test; bailiff keys export > ../anchors
				bailiff verify --anchors ../anchors --tree . --artifact app ../r`, append(p.Env, "PATH="+prefix+"/bin:/usr/bin:/bin")...)
			if !strings.Contains(out, "../r: VERIFIED") || strings.Contains(out, "devel") {
				t.Error(out)
			}
		})
	}
}

func TestREADMEInAFreshCloneWithEmptyCaches(t *testing.T) {
	clone, scratch := freshClone(t), t.TempDir()
	t.Cleanup(func() { shell(t, scratch, "chmod -R u+w .") })
	shell(t, clone, script(blocks(t, "README.md", "sh")[0]),
		"GOCACHE="+scratch+"/cache", "GOMODCACHE="+scratch+"/modules", "PREFIX="+scratch+"/prefix")
}
