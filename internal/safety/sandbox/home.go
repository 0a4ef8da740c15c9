package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/web/browser"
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
	toolSettings = `.gitconfig .gitconfig.local .config/git/config .npmrc .yarnrc.yml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml
		.config/go/env .cargo/config.toml`
)

func (j *jail) showToolchains() {
	home := j.paths.Home
	if j.accessTo(home) == hidden {
		j.furnishHome()
		for name := range strings.FieldsSeq(toolchains) {
			j.show(filepath.Join(home, name))
		}
		for name := range strings.FieldsSeq(toolSettings) {
			path := filepath.Join(home, name)
			if content, err := readSettings(path); err == nil && !j.visible(path) {
				j.rewrite(path, withoutSecretLines(content))
			}
		}
	}
	wanted := filepath.SplitList(os.Getenv("PATH"))
	for name := range strings.FieldsSeq(toolchainVariables) {
		wanted = append(wanted, os.Getenv(name))
	}
	for _, path := range wanted {
		if filepath.IsAbs(path) && !protect.Inside(j.Root, path) {
			j.showInstallation(filepath.Clean(path))
			j.showInstallation(j.paths.Real(path))
		}
	}
}

// furnishHome provides for the tools that no variable can point at another folder.
func (j *jail) furnishHome() {
	j.replace(filepath.Join(j.paths.Home, ".config"), j.state("config"))
	j.replace(filepath.Join(j.paths.Home, ".cache"), j.cache())
	j.replace(filepath.Join(j.paths.Home, ".m2"), j.cache())
	j.rewrite(filepath.Join(j.paths.Home, ".config", "pnpm", "rc"),
		[]byte("store-dir="+j.cacheFor("pnpm_config_store_dir")+"\n"))
}

// showInstallation shows a folder of programs, and with it the libraries that lie beside a bin folder.
func (j *jail) showInstallation(path string) {
	if j.visible(path) {
		return
	}
	parent := filepath.Dir(path)
	hasLibraries := safefile.IsDir(filepath.Join(parent, "lib")) || safefile.IsDir(filepath.Join(parent, "libexec"))
	holdsMore := slices.Contains([]string{".local", ".cargo", ".config"}, filepath.Base(parent)) ||
		protect.Inside(parent, j.Root) || safefile.Exists(filepath.Join(parent, ".git"))
	if filepath.Base(path) == "bin" && hasLibraries && !holdsMore {
		j.show(parent)
	}
	if !protect.Inside(path, j.Root) {
		j.show(path)
	}
}

// Each of these points a tool at a folder in the project's own cache.
const cacheVariables = `GOMODCACHE GOCACHE GOPATH CARGO_HOME COREPACK_HOME npm_config_cache pnpm_config_store_dir
	YARN_CACHE_FOLDER YARN_GLOBAL_FOLDER BUN_INSTALL_CACHE_DIR DENO_DIR PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR
	GRADLE_USER_HOME DOTNET_CLI_HOME NUGET_PACKAGES COMPOSER_CACHE_DIR BUNDLE_USER_HOME XDG_STATE_HOME
	PLAYWRIGHT_BROWSERS_PATH`

func (j *jail) cacheFor(variable string) string {
	return filepath.Join(j.cache(), strings.ToLower(variable))
}

func (j *jail) provideCaches() {
	j.set(j.cache(), writable)
	j.env["XDG_CACHE_HOME"] = j.cache()
	for variable := range strings.FieldsSeq(cacheVariables) {
		j.env[variable] = j.cacheFor(variable)
	}
	goPath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), j.paths.Home+"/go"), ":")
	// With no network, the user's caches serve until the project has its own, so that tests run at once.
	for variable, usual := range map[string]string{
		"GOMODCACHE":    goPath + "/pkg/mod",
		"CARGO_HOME":    j.paths.Home + "/.cargo",
		"COREPACK_HOME": j.paths.Home + "/.cache/node/corepack",
	} {
		if !j.Network && !safefile.Exists(j.env[variable]) {
			j.env[variable] = cmp.Or(j.lend(variable, usual), j.env[variable])
		}
	}
	j.lendPlaywright()
}

// lend shows the user's own folder for a variable, and returns it if there is one.
func (j *jail) lend(variable, usual string) string {
	dir := cmp.Or(os.Getenv(variable), usual)
	if !filepath.IsAbs(dir) || !safefile.IsDir(dir) {
		return ""
	}
	j.show(j.paths.Real(dir))
	return j.paths.Real(dir)
}

// lendPlaywright links each browser apart, so that a command can download another beside them.
func (j *jail) lendPlaywright() {
	const driver, browsers = "PLAYWRIGHT_DRIVER_PATH", "PLAYWRIGHT_BROWSERS_PATH"
	j.env[driver] = j.lend(driver, browser.DriverDir())
	// Earlier commands may have left links in the cache, and a root follows none that lead out.
	cache, err := os.OpenRoot(j.cache())
	if err != nil {
		return
	}
	defer cache.Close()
	own := strings.ToLower(browsers)
	userCache, _ := os.UserCacheDir()
	for _, dir := range subfolders(j.lend(browsers, userCache+"/ms-playwright")) {
		// A browser's folder has its revision in its name. The others are Playwright's records.
		if name := filepath.Base(dir); strings.Contains(name, "-") && cache.MkdirAll(own, 0o700) == nil {
			_ = cache.Symlink(dir, filepath.Join(own, name))
		}
	}
}
