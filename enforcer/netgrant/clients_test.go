package netgrant_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bailiff/bailiff/harness/rig"
	"github.com/bailiff/bailiff/receipt"
	"github.com/bailiff/bailiff/verifier"
)

// newProject returns a project that finds the toolchains in the user's real home.
func newProject(t *testing.T) *rig.Project {
	p := rig.NewProject(t, nil)
	for _, name := range []string{"HOME", "RUSTUP_HOME", "CARGO_HOME", "PYENV_ROOT", "JAVA_HOME"} {
		if value, set := os.LookupEnv(name); set {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	return p
}

func verified(t *testing.T, done rig.Done) *verifier.Report {
	t.Helper()
	if done.Report == nil || done.Report.Verdict.State() != verifier.Verified {
		t.Fatalf("status %d:\n%s%s", done.Status, done.Stdout, done.Stderr)
	}
	return done.Report
}

// denied returns each denial as "KIND TARGET".
func denied(report *verifier.Report) (list []string) {
	for _, denial := range report.Denied {
		list = append(list, fmt.Sprint(denial.Kind, " ", denial.Target))
	}
	slices.Sort(list)
	return list
}

// serveRegistry publishes testdata/registry.txtar at https://registry.test and
// http://127.0.0.1:4873, and returns a folder that holds a project for each client.
func serveRegistry(t *testing.T) string {
	folder := t.TempDir()
	must(0, txtar.Write(must(txtar.ParseFile("testdata/registry.txtar")), folder))
	publish := exec.Command("sh", "-e", "publish")
	publish.Dir = folder
	if out, err := publish.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files := http.FileServer(http.Dir(folder + "/www"))
	serve(tls.NewListener(listenAt(t, registry+":443"), &tls.Config{Certificates: []tls.Certificate{trustedCertificate(t)}}), files)
	serve(listenAt(t, registry+":80"), files)
	serve(listenAt(t, "127.0.0.1:4873"), files)
	return folder + "/projects"
}

func TestClientsNeedNoSetUp(t *testing.T) {
	if !onIsland(t) {
		return
	}
	projects := serveRegistry(t)
	forbid(t, "127.0.0.1:4874")
	forbid(t, other+":443")
	// Node, pip and Java bring their own lists of authorities, and are told of the island's.
	const node = "NODE_EXTRA_CA_CERTS=" + bundle + " "
	const java = "keytool -importcert -noprompt -file " + bundle + " -keystore /tmp/ca -storepass island >/dev/null 2>&1; trust='-Djavax.net.ssl.trustStore=/tmp/ca -Djavax.net.ssl.trustStorePassword=island'; "
	const goEnv = "GOFLAGS=-mod=mod GOSUMDB=off GOMODCACHE=/tmp/modules GOPROXY="
	for _, c := range []struct {
		name, project, net, script, want string
		denied                           []string
	}{
		{name: "curl", net: "registry.test", script: "curl -sS https://registry.test/hello http://registry.test/hello", want: "hello\nhello"},
		{name: "curl, no proxy", net: "*.cdn.test", script: "curl -sS --noproxy '*' https://a.cdn.test/hello http://a.cdn.test/hello", want: "hello\nhello"},
		{name: "git", net: "registry.test", script: "git clone -q https://registry.test/dep.git /tmp/dep && cat /tmp/dep/hello", want: "hello"},
		{name: "go", project: "go", net: "registry.test", script: goEnv + "https://registry.test/go go mod download -json dep.test/m", want: `"Zip"`},
		{name: "go, loopback", project: "go", net: "127.0.0.1:4873", script: goEnv + "http://127.0.0.1:4873/go go mod download -json dep.test/m", want: `"Zip"`},
		{name: "npm", project: "npm", net: "registry.test", want: "installed", denied: []string{"direct 127.0.0.1:4874", "lookup other.test"},
			script: node + "npm ci --registry https://registry.test --foreground-scripts --no-audit --no-update-notifier"},
		{name: "npm, loopback", project: "npm", net: "127.0.0.1:4873", want: "installed", denied: []string{"direct 127.0.0.1:4874", "lookup other.test"},
			script: "npm ci --registry http://127.0.0.1:4873 --foreground-scripts --no-audit --no-update-notifier"},
		{name: "fetch", net: "registry.test", script: node + `node -e 'fetch("https://registry.test/hello").then(r => r.text()).then(console.log)'`, want: "hello"},
		{name: "fetch, address", net: registry, script: `node -e 'fetch("http://` + registry + `/hello").then(r => r.text()).then(console.log)'`, want: "hello"},
		{name: "pip", net: "registry.test", want: "Successfully installed dep-1.0",
			script: `"$(python3 -c 'import sys; print(sys.executable)')"` + " -m pip --isolated --disable-pip-version-check install --cert " + bundle + " -i https://registry.test/simple -t /tmp/site dep"},
		{name: "cargo", project: "cargo", net: "registry.test", script: "cargo fetch 2>&1", want: "Downloaded dep v1.0.0"},
		{name: "java", project: "maven", net: "registry.test", script: java + "java $trust Get.java", want: "hello"},
		{name: "maven", project: "maven", net: "registry.test", script: java + `MAVEN_OPTS=$trust mvn -B -s settings.xml -gs settings.xml validate`, want: "Downloaded from island"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			if c.project != "" {
				p.Must(os.CopyFS(p.Root, os.DirFS(projects+"/"+c.project)))
			}
			done := p.Run(c.script, "--net", c.net, "--timeout", "3m")
			report := verified(t, done)
			if !strings.Contains(done.Stdout, c.want) || !slices.Equal(denied(report), c.denied) {
				t.Errorf("want %q and the denials %q, got:\n%s%s", c.want, c.denied, done.Stdout, done.Stderr)
			}
			if !slices.ContainsFunc(report.Network.Connections, func(c receipt.Connection) bool { return c.Sent > 0 && c.Received > 0 }) {
				t.Errorf("the sensor saw %+v", report.Network.Connections)
			}
		})
	}
}
