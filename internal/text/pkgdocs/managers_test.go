package pkgdocs

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

// answerIn returns the text or the error that a search for "giraffe" gives in a folder of a project.
func answerIn(t *testing.T, root, dir, name string) string {
	results, err := Search(t.Context(), config.At(root), filepath.Join(root, dir), name, []string{"giraffe"}, 2000)
	if err != nil {
		return err.Error()
	}
	return results.Text()
}

func zipped(t *testing.T, name, version, readme string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for file, text := range map[string]string{"package.json": `{"version":"` + version + `"}`, "docs/README.md": readme} {
		w, err := archive.Create("node_modules/" + name + "/" + file)
		testkit.Must(t, err)
		_, err = w.Write([]byte(text))
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	return data.String()
}

const pnpData = `{"packageRegistryData": [
  [null, [[null, {"packageLocation": "./", "packageDependencies": [["zoo", "npm:1.0.0"]]}]]],
  ["web", [["workspace:web", {"packageLocation": "./web/", "packageDependencies": [
    ["zoo", "virtual:ab#npm:2.0.0"], ["old", ["zoo", "npm:1.0.0"]], ["native", "npm:1.0.0"], ["peer", null]]}]]],
  ["zoo", [
    ["npm:1.0.0", {"packageLocation": "../cache/zoo-1.zip/node_modules/zoo/", "packageDependencies": [["@hay/bale", "npm:3.0.0"]]}],
    ["virtual:ab#npm:2.0.0", {"packageLocation": "./.yarn/__virtual__/zoo-virtual-ab/2/cache/zoo-2.zip/node_modules/zoo/"}]]],
  ["@hay/bale", [["npm:3.0.0", {"packageLocation": "../cache/bale.zip/node_modules/@hay/bale/"}]]],
  ["native", [["npm:1.0.0", {"packageLocation": "./.yarn/unplugged/native/node_modules/native/"}]]]
]}`

func TestYarnPlugAndPlay(t *testing.T) {
	inScript := "const RAW_RUNTIME_STATE =\n'" + strings.ReplaceAll(pnpData, "\n", "\\\n") + "';\n"
	for _, table := range [][2]string{{".pnp.cjs", inScript}, {".pnp.cjs", strings.ReplaceAll(inScript, "\n", "\r\n")}, {".pnp.data.json", pnpData}} {
		root := filepath.Join(testkit.Tree(t, map[string]string{
			"app/" + table[0]:      table[1],
			"app/yarn.lock":        "",
			"app/package.json":     `{"dependencies": {"zoo": "1", "absent": "1"}}`,
			"app/web/package.json": `{"dependencies": {"zoo": "2", "old": "npm:zoo@1", "native": "1"}}`,
			"cache/zoo-1.zip":      zipped(t, "zoo", "1.0.0", "The first giraffe."),
			"cache/zoo-2.zip":      zipped(t, "zoo", "2.0.0", "The second giraffe."),
			"cache/bale.zip":       zipped(t, "@hay/bale", "3.0.0", "A giraffe eats it."),

			"app/.yarn/unplugged/native/node_modules/native/package.json": "{}",
			"app/.yarn/unplugged/native/node_modules/native/README.md":    "A built giraffe.",
		}), "app")
		for _, c := range []struct{ dir, name, want string }{
			{".", "zoo", "=== docs/README.md:1 README.md ===\nThe first giraffe."},
			{"web", "zoo", "The second giraffe."},
			{"web", "old", "The first giraffe."},
			{".", "native", "A built giraffe."},
			{".", "@hay/bale", "A giraffe eats it."},
			{".", "absent", "Run `yarn install`"},
		} {
			if got := answerIn(t, root, c.dir, c.name); !strings.Contains(got, c.want) {
				t.Errorf("%s in %s, with %s: %s", c.name, c.dir, table[0], got)
			}
		}
	}
}

func TestOnlyTheProjectsPackageManagerIsAdvised(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"README.md", "", "npm"}, {"pnpm-lock.yaml", "", "pnpm"}, {"yarn.lock", "", "yarn"}, {"bun.lock", "", "bun"},
		{"package.json", `{"packageManager": "pnpm@10.1.0"}`, "pnpm"},
	} {
		root := testkit.Tree(t, map[string]string{
			c.file: c.text, "web/package.json": `{"dependencies": {"absent": "1", "behind": "^2.0.0"}}`,
			"node_modules/behind/package.json": `{"version": "1.0.0"}`, "node_modules/behind/README.md": "A giraffe.",
		})
		for _, name := range []string{"absent", "behind"} {
			if got := answerIn(t, root, "web", name); !strings.Contains(got, "Run `"+c.want+" install`") {
				t.Errorf("%s, with %s: %s", name, c.file, got)
			}
		}
	}
}

func TestAPythonEnvironmentOutsideTheProject(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the folders here are those of Unix")
	}
	for name, c := range map[string]struct{ file, text, variable, store string }{
		"Poetry":                  {file: "pyproject.toml"},
		"Poetry, by a variable":   {file: "pyproject.toml", variable: "POETRY_CACHE_DIR", store: "virtualenvs"},
		"Poetry, by its settings": {file: "poetry.toml", text: "[virtualenvs]\npath = '~/envs'", store: "envs"},
		"Pipenv":                  {file: "Pipfile", store: ".local/share/virtualenvs"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for variable := range strings.FieldsSeq("VIRTUAL_ENV CONDA_PREFIX XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME") {
				t.Setenv(variable, "")
			}
			t.Setenv("HOME", home)
			if c.variable != "" {
				t.Setenv(c.variable, home)
			}
			store := filepath.Join(home, c.store)
			if c.store == "" {
				cache, _ := os.UserCacheDir()
				store = filepath.Join(cache, "pypoetry", "virtualenvs")
			}
			root, err := filepath.EvalSymlinks(testkit.Tree(t, map[string]string{"api/pyproject.toml": "", "api/" + c.file: c.text}))
			testkit.Must(t, err)
			sum := sha256.Sum256([]byte(root + "/api"))
			own := "my-api-" + base64.URLEncoding.EncodeToString(sum[:])[:8]
			for env, text := range map[string]string{"my-api-00000000-py3.12": "other", own + "-py3.11": "unused", own + "-py3.12": "right"} {
				testkit.Write(t, filepath.Join(store, env, "lib/python3/site-packages/zoo-1.0.dist-info/METADATA"), "The "+text+" giraffe.")
			}
			testkit.Write(t, filepath.Join(store, "envs.toml"), "["+own+"]\nminor = '3.12'\n")
			testkit.Write(t, filepath.Join(store, own+"-py3.12", ".project"), root+"/api")
			for _, dir := range []string{".", "api"} {
				if got := answerIn(t, root, dir, "zoo"); !strings.Contains(got, "The right giraffe.") {
					t.Errorf("in %s: %s", dir, got)
				}
			}
		})
	}
}
