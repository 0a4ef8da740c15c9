package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// What stays readable in the home folder, besides the folders on PATH.
const (
	toolchains = `.nvm .volta .fnm .asdf .pyenv .rbenv .rvm .rustup .sdkman .bun .deno .ghcup .opam .nix-profile sdk
		.local/lib .local/pipx .local/share/mise .local/share/uv/python .local/share/uv/tools .local/share/pipx
		.local/share/fnm .local/share/pnpm .local/share/pypoetry .local/share/virtualenvs .virtualenvs .config/mise
		.tool-versions .gitignore .gitignore_global .config/git/ignore .config/git/attributes Library/pnpm`
	toolchainVariables = `GOROOT JAVA_HOME VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME NVM_DIR PYENV_ROOT ANDROID_HOME
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE`
	// These are shown less any line that has a credential.
	toolSettings = `.gitconfig .gitconfig.local .config/git/config .npmrc .yarnrc.yml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/go/env`
)

func (l *layout) showToolchains() {
	home := l.paths.Home
	if l.accessTo(home) == hidden {
		l.furnishHome()
		for name := range strings.FieldsSeq(toolchains) {
			l.show(filepath.Join(home, name))
		}
		for name := range strings.FieldsSeq(toolSettings) {
			path := filepath.Join(home, name)
			if content, err := readSettings(path); err == nil && !l.visible(path) {
				l.rewrite(path, withoutSecretLines(content))
			}
		}
	}
	wanted := filepath.SplitList(os.Getenv("PATH"))
	for name := range strings.FieldsSeq(toolchainVariables) {
		wanted = append(wanted, os.Getenv(name))
	}
	for _, path := range wanted {
		if filepath.IsAbs(path) && !protect.Inside(l.paths.Root, path) {
			l.showInstallation(filepath.Clean(path))
			l.showInstallation(l.paths.Real(path))
		}
	}
}

// furnishHome provides for the tools that no variable can point at another folder.
func (l *layout) furnishHome() {
	l.replace(filepath.Join(l.paths.Home, ".config"), l.dirs.config)
	l.replace(filepath.Join(l.paths.Home, ".cache"), l.dirs.cache)
	l.replace(filepath.Join(l.paths.Home, ".m2"), l.dirs.cache)
	l.rewrite(filepath.Join(l.paths.Home, ".config", "pnpm", "rc"), []byte("store-dir="+l.cacheFor("pnpm_config_store_dir")+"\n"))
}

// showInstallation shows a folder of programs, and with it the libraries that lie beside a bin folder.
func (l *layout) showInstallation(path string) {
	if l.visible(path) {
		return
	}
	parent := filepath.Dir(path)
	hasLibraries := isFolder(filepath.Join(parent, "lib")) || isFolder(filepath.Join(parent, "libexec"))
	holdsMore := slices.Contains([]string{".local", ".cargo", ".config"}, filepath.Base(parent)) ||
		protect.Inside(parent, l.paths.Root) || safefile.Exists(filepath.Join(parent, ".git"))
	if filepath.Base(path) == "bin" && hasLibraries && !holdsMore {
		l.show(parent)
	}
	if !protect.Inside(path, l.paths.Root) {
		l.show(path)
	}
}

// A cache is a folder that a tool can be pointed at. The user's own, if named, is lent read-only
// to a command with no network until the sandbox has one of its own, so that tests run at once.
type cache struct{ variable, usual string }

func (l *layout) cacheFor(variable string) string {
	return filepath.Join(l.dirs.cache, strings.ToLower(variable))
}

func (l *layout) provideCaches() {
	l.set(l.dirs.cache, writable)
	l.env["XDG_CACHE_HOME"] = l.dirs.cache
	goPath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), filepath.Join(l.paths.Home, "go")), ":")
	userCache, _ := os.UserCacheDir()
	for _, c := range []cache{
		{"GOMODCACHE", filepath.Join(goPath, "pkg", "mod")},
		{"CARGO_HOME", filepath.Join(l.paths.Home, ".cargo")},
		{"COREPACK_HOME", filepath.Join(l.paths.Home, ".cache", "node", "corepack")},
		{"PLAYWRIGHT_BROWSERS_PATH", filepath.Join(userCache, "ms-playwright")},
		{"GOCACHE", ""}, {"GOPATH", ""}, {"npm_config_cache", ""}, {"pnpm_config_store_dir", ""},
		{"YARN_CACHE_FOLDER", ""}, {"YARN_GLOBAL_FOLDER", ""}, {"BUN_INSTALL_CACHE_DIR", ""}, {"DENO_DIR", ""},
		{"PIP_CACHE_DIR", ""}, {"UV_CACHE_DIR", ""}, {"POETRY_CACHE_DIR", ""}, {"GRADLE_USER_HOME", ""},
		{"DOTNET_CLI_HOME", ""}, {"NUGET_PACKAGES", ""}, {"COMPOSER_CACHE_DIR", ""}, {"BUNDLE_USER_HOME", ""}, {"XDG_STATE_HOME", ""},
	} {
		dir, users := l.cacheFor(c.variable), cmp.Or(os.Getenv(c.variable), c.usual)
		canLend := c.usual != "" && filepath.IsAbs(users) && isFolder(users)
		if canLend && !l.network && !safefile.Exists(dir) {
			dir = l.paths.Real(users)
			l.show(dir)
		}
		l.env[c.variable] = dir
	}
}
