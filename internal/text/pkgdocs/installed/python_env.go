package installed

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/devinify/devinify/internal/base/safefile"
)

// listPython lists the packages of the virtual environment that belongs to a folder.
func listPython(dir string, names []string) ([]listing, error) {
	// Of several in the folder, the active one and the usual names come first.
	if env := os.Getenv("VIRTUAL_ENV"); env != "" && filepath.Dir(filepath.Clean(env)) == dir {
		return listEnvironment(env), nil
	}
	for _, name := range append([]string{".venv", "venv"}, names...) {
		env := filepath.Join(dir, name)
		if strings.Contains(name, "env") && safefile.Exists(filepath.Join(env, "pyvenv.cfg")) {
			return listEnvironment(env), nil
		}
	}
	dir, _ = filepath.EvalSymlinks(dir)
	switch {
	case slices.Contains(names, "Pipfile"):
		return listEnvironment(pipenvEnvironment(dir)), nil
	case slices.Contains(names, "pyproject.toml"):
		return listEnvironment(poetryEnvironment(dir)), nil
	}
	return nil, nil
}

// poetryEnvironment returns the environment that Poetry keeps for a project, which is named NAME-HASH-pyVERSION.
func poetryEnvironment(dir string) (env string) {
	store := poetryStore(dir)
	if runtime.GOOS == "windows" {
		dir = strings.ToLower(dir)
	}
	sum := sha256.Sum256([]byte(dir))
	hash := base64.URLEncoding.EncodeToString(sum[:])[:8]
	// With several versions of Python, this file has the one that `poetry env use` chose.
	var chosen map[string]struct{ Minor string }
	_ = toml.Unmarshal([]byte(readText(store, "envs.toml")), &chosen)
	for _, name := range namesIn(store) {
		project, python, _ := strings.Cut(name, hash+"-py")
		if python != "" && (env == "" || python == chosen[project+hash].Minor) {
			env = filepath.Join(store, name)
		}
	}
	return env
}

// poetryStore returns the folder of Poetry's environments, by the user's settings and the project's.
func poetryStore(dir string) string {
	var settings struct {
		CacheDir    string `toml:"cache-dir"`
		Virtualenvs struct{ Path string }
	}
	userConfig, _ := os.UserConfigDir()
	configDir := cmp.Or(os.Getenv("POETRY_CONFIG_DIR"), filepath.Join(userConfig, "pypoetry"))
	for _, text := range []string{readText(configDir, "config.toml"), readText(dir, "poetry.toml")} {
		_ = toml.Unmarshal([]byte(text), &settings) // Poetry itself reports a broken file
	}
	cache, _ := os.UserCacheDir()
	cache = filepath.Join(cache, "pypoetry")
	if runtime.GOOS == "windows" {
		cache = filepath.Join(cache, "Cache")
	}
	cache = cmp.Or(os.Getenv("POETRY_CACHE_DIR"), settings.CacheDir, cache)
	store := cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"), settings.Virtualenvs.Path, "{cache-dir}/virtualenvs")
	return absolute(dir, expandHome(strings.Replace(store, "{cache-dir}", cache, 1)))
}

// pipenvEnvironment returns the environment whose .project file names dir.
func pipenvEnvironment(dir string) string {
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), "~/.local/share")
	for _, store := range []string{os.Getenv("WORKON_HOME"), data + "/virtualenvs", "~/.virtualenvs"} {
		for _, env := range subfolders(expandHome(store)) {
			if strings.TrimSpace(readText(env, ".project")) == dir {
				return env
			}
		}
	}
	return ""
}
