package toolchain

// Kit describes one toolchain. Its paths may start with a variable, which
// takes its value from the caller's environment or else from Defaults.
type Kit struct {
	Name string
	// Programs are followed through symlinks to their installation.
	Programs []string
	// Markers are files that show that a project uses the kit.
	Markers []string
	// Variables pass into the sandbox. A trailing * stands for any ending.
	Variables []string
	Defaults  []Default
	// ReadOnly paths are lent if they exist.
	ReadOnly []string
	// Caches are lent copy-on-write, and a project keeps its changes to them.
	Caches []string
	// OwnCaches lie within Caches and start empty, because the host's may hold credentials.
	OwnCaches []string
	// Settings are copied without their credentials.
	Settings []SettingsFile
	// Pins are written for a project that uses the kit.
	Pins []Pin
}

// Pin is a settings file of one line, Key and then Folder, that keeps a tool to a cache which it would pass over.
type Pin struct{ File, Key, Folder string }

// Default is the value of a variable that the caller has not set.
type Default struct{ Name, Value string }

// SettingsFile is a configuration file, and the syntax in which to look for credentials.
type SettingsFile struct {
	Path   string
	Syntax Syntax
}

// Kits lists the toolchains that work with no flags.
var Kits = []Kit{
	{
		Name: "system",
		Variables: []string{
			"PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR",
			"CLICOLOR", "CLICOLOR_FORCE", "CI", "SOURCE_DATE_EPOCH", "SHELL", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
			"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "NIX_SSL_CERT_FILE", "LOCALE_ARCHIVE", "OMP_NUM_THREADS", "OPENBLAS_*",
		},
		Defaults: []Default{{"XDG_CACHE_HOME", "$HOME/.cache"}, {"XDG_CONFIG_HOME", "$HOME/.config"}, {"XDG_DATA_HOME", "$HOME/.local/share"}},
		ReadOnly: []string{
			"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store",
			"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime", "/etc/timezone",
			"/etc/os-release", "/etc/debian_version", "/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/fonts", "/etc/terminfo",
			"/etc/shells", "/etc/manpath.config", "/etc/groff", "/etc/xml",
			"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates/extracted", "/etc/crypto-policies",
			"/etc/pki/ca-trust", "/etc/pki/java", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf",
			"$SSL_CERT_FILE", "$SSL_CERT_DIR", "$CURL_CA_BUNDLE",
		},
	},
	{
		Name:      "version managers",
		Variables: []string{"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR"},
		Defaults:  []Default{{"ASDF_DATA_DIR", "$HOME/.asdf"}, {"MISE_DATA_DIR", "$XDG_DATA_HOME/mise"}},
		ReadOnly:  []string{"$ASDF_DATA_DIR", "$HOME/.tool-versions", "$MISE_DATA_DIR/installs"},
	},
	{
		Name:      "git",
		Variables: []string{"GIT_AUTHOR_*", "GIT_COMMITTER_*", "GIT_SSL_CAINFO", "EMAIL"},
		ReadOnly:  []string{"$GIT_SSL_CAINFO"},
	},
	{
		Name:     "c",
		Programs: []string{"cc", "clang", "cmake"},
		Variables: []string{
			"CC", "CXX", "CPP", "AR", "AS", "LD", "FC", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "MAKEFLAGS", "CPATH",
			"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_*", "CTEST_OUTPUT_ON_FAILURE",
			"CTEST_PARALLEL_LEVEL", "CCACHE_DIR", "ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS",
		},
		Defaults: []Default{{"CCACHE_DIR", "$XDG_CACHE_HOME/ccache"}},
		Caches:   []string{"$CCACHE_DIR"},
	},
	{
		Name:     "go",
		Programs: []string{"go"},
		Markers:  []string{"go.mod", "go.work"},
		Variables: []string{
			"GOROOT", "GOPATH", "GOBIN", "GOCACHE", "GOMODCACHE", "GOFLAGS", "GOOS", "GOARCH", "GOAMD64", "GOARM", "GOARM64", "GO386", "GO111MODULE",
			"GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB", "GOTOOLCHAIN", "GOWORK", "GOEXPERIMENT", "GODEBUG", "GOMAXPROCS",
			"GOGC", "GOMEMLIMIT", "GOTRACEBACK", "GOFIPS140", "CGO_*",
		},
		Defaults:  []Default{{"GOPATH", "$HOME/go"}, {"GOBIN", "$GOPATH/bin"}, {"GOCACHE", "$XDG_CACHE_HOME/go-build"}, {"GOMODCACHE", "$GOPATH/pkg/mod"}},
		ReadOnly:  []string{"$GOROOT"},
		Caches:    []string{"$GOCACHE", "$GOMODCACHE"},
		OwnCaches: []string{"$GOMODCACHE/cache/vcs"},
		Settings:  []SettingsFile{{goSettings, KeyValue}},
	},
	{
		Name:    "rust",
		Markers: []string{"Cargo.toml"},
		Variables: []string{
			"CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTUP_AUTO_INSTALL", "RUSTFLAGS", "RUSTDOCFLAGS", "RUST_BACKTRACE", "RUST_LOG",
			"RUST_MIN_STACK", "RUST_TEST_THREADS", "CARGO_BUILD_*", "CARGO_PROFILE_*", "CARGO_TARGET_*", "CARGO_TERM_*", "CARGO_INCREMENTAL",
			"CARGO_NET_OFFLINE",
		},
		Defaults: []Default{{"CARGO_HOME", "$HOME/.cargo"}, {"RUSTUP_HOME", "$HOME/.rustup"}},
		ReadOnly: []string{"$RUSTUP_HOME", "$CARGO_HOME/bin"},
		Caches:   []string{"$CARGO_HOME/registry", "$CARGO_HOME/git"},
		Settings: []SettingsFile{
			{"$CARGO_HOME/config.toml", TOML}, {"$CARGO_HOME/config", TOML}, {"$CARGO_HOME/git/db/*/FETCH_HEAD", Plain},
			{"$CARGO_HOME/credentials.toml", Withheld}, {"$CARGO_HOME/credentials", Withheld},
		},
	},
	{
		Name:     "node",
		Programs: []string{"node"},
		Markers:  []string{"package.json"},
		Variables: []string{
			"NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "NODE_EXTRA_CA_CERTS", "NVM_DIR", "VOLTA_HOME", "COREPACK_ENABLE_*", "COREPACK_NPM_REGISTRY",
			"npm_config_cache", "npm_config_registry", "NPM_CONFIG_CACHE", "NPM_CONFIG_REGISTRY",
		},
		Defaults: []Default{{"npm_config_cache", "$NPM_CONFIG_CACHE"}, {"NPM_CONFIG_CACHE", "$HOME/.npm"}, {"VOLTA_HOME", "$HOME/.volta"}},
		ReadOnly: []string{"$VOLTA_HOME", "$NODE_EXTRA_CA_CERTS", "$XDG_CACHE_HOME/ms-playwright", "$XDG_CACHE_HOME/puppeteer"},
		// Not all of ~/.npm, whose logs hold command lines.
		Caches:   []string{"$npm_config_cache/_cacache", "$XDG_CACHE_HOME/node/corepack"},
		Settings: []SettingsFile{{"$HOME/.npmrc", KeyValue}, {"/etc/npmrc", KeyValue}, {"/usr/etc/npmrc", KeyValue}, {"/usr/local/etc/npmrc", KeyValue}},
	},
	{
		Name:      "pnpm",
		Programs:  []string{"pnpm"},
		Markers:   []string{"pnpm-lock.yaml", "pnpm-workspace.yaml"},
		Variables: []string{"PNPM_HOME"},
		Defaults:  []Default{{"PNPM_HOME", "$XDG_DATA_HOME/pnpm"}},
		Caches:    []string{pnpmStore, "$XDG_CACHE_HOME/pnpm"},
		// It would start a store in the project, which is a mount of its own. Version 11 moved the setting.
		Pins: []Pin{{"$XDG_CONFIG_HOME/pnpm/rc", "store-dir=", pnpmStore}, {"$XDG_CONFIG_HOME/pnpm/config.yaml", "storeDir: ", pnpmStore}},
	},
	{
		Name:      "yarn",
		Programs:  []string{"yarn"},
		Markers:   []string{"yarn.lock"},
		Variables: []string{"YARN_CACHE_FOLDER"},
		// The last is root's, under Yarn 1.
		Caches: []string{"$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn", "$HOME/.yarn/berry", "/usr/local/share/.cache/yarn"},
	},
	{
		Name:     "python",
		Programs: []string{"python3"},
		Markers:  []string{"pyproject.toml", "requirements.txt"},
		Variables: []string{
			"PYTHONPATH", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED", "PYTHONWARNINGS", "PYTHONUTF8", "PYTHONIOENCODING",
			"PYTEST_ADDOPTS", "PYENV_ROOT", "PYENV_VERSION", "VIRTUAL_ENV", "CONDA_PREFIX", "PIP_CACHE_DIR", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
			"PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_CERT", "PIP_DISABLE_PIP_VERSION_CHECK", "REQUESTS_CA_BUNDLE", "UV_CACHE_DIR",
		},
		Defaults: []Default{{"PYENV_ROOT", "$HOME/.pyenv"}, {"PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"}, {"UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"}},
		ReadOnly: []string{
			"/etc/python3*", "$PYENV_ROOT", "$HOME/.local/lib", "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools",
			"$XDG_DATA_HOME/pipx/venvs", "$HOME/.local/pipx/venvs", "$PIP_FIND_LINKS", "$PIP_CERT", "$REQUESTS_CA_BUNDLE",
		},
		Caches: []string{"$PIP_CACHE_DIR", "$UV_CACHE_DIR"},
		Settings: []SettingsFile{
			{"/etc/pip.conf", KeyValue}, {"$XDG_CONFIG_HOME/pip/pip.conf", KeyValue}, {"$PYENV_ROOT/pip.conf", KeyValue},
			{"$PYENV_ROOT/versions/*/pip.conf", KeyValue}, {"$PYENV_ROOT/" + pyenvRehash, Withheld},
		},
	},
	{
		Name:      "java",
		Programs:  []string{"java", "mvn"},
		Markers:   []string{"pom.xml"},
		Variables: []string{"JAVA_HOME", "MAVEN_HOME", "M2_HOME", "CLASSPATH"},
		ReadOnly:  []string{"/etc/java*", "/etc/maven", "/etc/m2.conf", "$JAVA_HOME", "$MAVEN_HOME", "$M2_HOME", "$HOME/.m2/toolchains.xml"},
		Caches:    []string{"$HOME/.m2/repository", "$HOME/.m2/wrapper"},
		Settings: []SettingsFile{
			{"$HOME/.m2/settings.xml", MavenXML}, {"/etc/maven/settings.xml", MavenXML},
			{"$MAVEN_HOME/conf/settings.xml", MavenXML}, {"$M2_HOME/conf/settings.xml", MavenXML},
		},
	},
	{
		Name:      "gradle",
		Programs:  []string{"gradle"},
		Markers:   []string{"build.gradle", "build.gradle.kts"},
		Variables: []string{"GRADLE_USER_HOME"},
		Defaults:  []Default{{"GRADLE_USER_HOME", "$HOME/.gradle"}},
		Caches:    []string{"$GRADLE_USER_HOME/caches", "$GRADLE_USER_HOME/wrapper"},
	},
}

const pnpmStore = "$PNPM_HOME/store"

// goSettings is where `go env -w` keeps variables.
const goSettings = "$XDG_CONFIG_HOME/go/env"

// installationSigns show that the parent of a folder of programs is an installation, to be lent whole.
func installationSigns(folder string) []string {
	switch folder {
	case "bin":
		return []string{
			"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/modules", "lib/node_modules", "lib/gcc", "lib/clang", "lib/rustlib", "lib/pkgconfig",
			"bin/m2.conf", "bin/ctest", "init.d/readme.txt", "Cellar",
		}
	case "shims":
		return []string{"versions", "installs"}
	}
	return nil
}

// installationSettings lie beneath an installation.
var installationSettings = []SettingsFile{
	{"etc/npmrc", KeyValue}, {"pip.conf", KeyValue}, {".condarc", KeyValue}, {"conf/settings.xml", MavenXML}, {pyenvRehash, Withheld},
}

// pyenvRehash fails every `pip install`, even into the project, while the shims are read-only.
const pyenvRehash = "pyenv.d/exec/pip-rehash.bash"

// credentialFolders are never lent, whatever the environment says.
var credentialFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".config/gcloud", ".config/gh"}
