package config_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

// repository makes a git repository of files, of which git tracks those named, and gives the test an empty home.
func repository(t *testing.T, files map[string]string, tracked ...string) string {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "APPDATA"} {
		t.Setenv(name, t.TempDir())
	}
	dir := testkit.Tree(t, files)
	git(t, dir, "init")
	git(t, dir, append([]string{"add", "--"}, tracked...)...)
	return dir
}

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	testkit.Must(t, exec.Command(testkit.Need(t, "git"), append([]string{"-C", dir}, args...)...).Run())
}

func want(t *testing.T, dir, name, value string) {
	t.Helper()
	project, err := config.Find(dir)
	testkit.Must(t, err)
	if got, err := project.Get(name); got != value || err != nil {
		t.Errorf("%s = %q, %v; want %q", name, got, err, value)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("error = %v, want one with %q", err, part)
	}
}

func trust(t *testing.T, dir string) {
	t.Helper()
	grants, err := config.At(dir).Untrusted()
	testkit.Must(t, err)
	for _, grant := range grants {
		testkit.Must(t, grant.Give())
	}
}

func TestStrongestSourceWins(t *testing.T) {
	dir := repository(t, map[string]string{
		".env":                      "T_A=outer\nT_B=outer\nT_C=outer\nT_D=outer\n",
		"app/.devinify/config.toml": "",
		"app/.env":                  "T_A=env\nT_B=env\nT_C=env\nT_D=\n",
		"app/.env.local":            "T_A=local\nT_B=local\n",
		"app/src/main.go":           "",
	})
	t.Setenv("T_A", "environment")
	for name, value := range map[string]string{"T_A": "environment", "T_B": "local", "T_C": "env", "T_D": "outer"} {
		want(t, filepath.Join(dir, "app", "src"), name, value)
	}
	if os.Getenv("T_B") != "" {
		t.Error(".env was exported")
	}
}

func TestEnvFilesAsApplicationsHaveThem(t *testing.T) {
	for content, value := range map[string]string{
		"# old Mac\rT_A=x\rT_B=y\r":        "x",
		"T_A=   # paste it here\nT_B=y\n":  "",
		"T_A=#fff\n":                       "#fff",
		"T_A=pa$SWORD1\n":                  "pa$SWORD1",
		`T_A="pa\$s $WORD"`:                "pa$s $WORD",
		"T_B=host\nT_A=http://${T_B}/v1\n": "http://host/v1",
		"spring-profile=dev\nT_A=a-b=c\n":  "a-b=c",
		"T_A=${T_NONE:-x}${HOME}\n":        "x",
		`T_A="C:\dir \"a\"\nb"`:            "C:\\dir \"a\"\nb",
		"T_B=b\nT_A='${T_B} # \\n'":        `${T_B} # \n`,
		"T_A=\"two\r\nlines\" # one\r\n":   "two\nlines",
		"T_A: a-b=c\n":                     "a-b=c",
	} {
		want(t, testkit.Tree(t, map[string]string{".env": content, ".devinify/config.toml": ""}), "T_A", value)
	}
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	for form, content := range map[string]string{
		"BOM and CRLF":     "\uFEFFT_KEY=abc\r\nOTHER=1\r\n",
		"UTF-16":           "\xff\xfeT\x00_\x00K\x00E\x00Y\x00=\x00a\x00b\x00c\x00\r\x00\n\x00",
		"shell":            "# keys\nexport T_KEY=\"abc\" # mine\n",
		"spaces":           "  T_KEY = abc  \n\n",
		"no final newline": "T_KEY=abc",
	} {
		t.Run(form, func(t *testing.T) { want(t, testkit.Tree(t, map[string]string{".env": content}), "T_KEY", "abc") })
	}
}

func TestBrokenEnvFileIsNamedAndNeverQuoted(t *testing.T) {
	dir := testkit.Tree(t, map[string]string{".env": "A=\"two\nlines\"\nnot a setting!\nT_KEY=sk-very-secret\n"})
	_, err := config.At(dir).Get("T_KEY")
	wantError(t, err, ".env, line 3")
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("the error quotes a key: %v", err)
	}
}

func TestTrackedEnvChoosesNoHostUntilTrusted(t *testing.T) {
	dir := repository(t, map[string]string{".env": "T_URL=http://one\nT_KEY=abc\n"}, ".env")
	want(t, dir, "T_KEY", "abc")
	_, err := config.At(dir).Get("T_URL")
	wantError(t, err, "devinify trust")

	trust(t, dir)
	testkit.Write(t, filepath.Join(dir, ".env"), "T_KEY=another\nT_URL=http://one\n")
	want(t, dir, "T_URL", "http://one")

	testkit.Write(t, filepath.Join(dir, ".env"), "T_URL=http://two\n")
	_, err = config.At(dir).Get("T_URL")
	wantError(t, err, "devinify trust")
}

func TestLinkToATrackedFileCountsAsTracked(t *testing.T) {
	dir := repository(t, map[string]string{".env.example": "T_URL=http://one\n"}, ".env.example")
	testkit.Must(t, os.Symlink(".env.example", filepath.Join(dir, ".env")))
	_, err := config.At(dir).Get("T_URL")
	wantError(t, err, "devinify trust")
}

func TestRepositoryLoosensTheGuardOnlyOnceTrusted(t *testing.T) {
	dir := repository(t, map[string]string{".devinify/config.toml": "[guard]\nallow = ['rm']\ndeny = ['make deploy']\n"})
	rules, withheld, err := config.At(dir).GuardRules()
	testkit.Must(t, err)
	if len(rules.Allow) != 0 || len(rules.Deny) != 1 || len(withheld.Allow) != 1 {
		t.Errorf("before trust: %+v, withheld %+v", rules, withheld)
	}
	trust(t, dir)
	if rules, _, _ = config.At(dir).GuardRules(); !slices.Equal(rules.Allow, []string{"rm"}) {
		t.Errorf("after trust: %+v", rules)
	}
}

func TestMisspeltSettingIsAnError(t *testing.T) {
	_, err := config.At(testkit.Tree(t, map[string]string{".devinify/config.toml": "[guard]\ndenny = ['rm']\n"})).Config()
	wantError(t, err, `line 2: unknown setting "guard.denny"`)
}

func TestRedact(t *testing.T) {
	dir := testkit.Tree(t, map[string]string{".env": "T_API_KEY=sk-0123456789\nT_MODEL=a-long-model-name\nDB_PASSWORD=postgres\n"})
	if got := config.At(dir).Redact("postgres and a-long-model-name refused sk-0123456789"); got != "postgres and a-long-model-name refused [T_API_KEY]" {
		t.Errorf("Redact = %q", got)
	}
}

func TestRedactFindsASecretInsideJSON(t *testing.T) {
	project := config.At(testkit.Tree(t, map[string]string{".env": "T_PASSWORD='made\"up\\one'\nT_KEY=\"made-up\nline-two\"\n"}))
	if got := project.Redact(`["made\"up\\one","made-up\nline-two"]`); got != `["[T_PASSWORD]","[T_KEY]"]` {
		t.Errorf("got %s", got)
	}
}

func TestKeysInABrokenFileAreStillHidden(t *testing.T) {
	project := config.At(testkit.Tree(t, map[string]string{
		".env.local": "A_KEY=made-up-one\nnot a setting!\nB_KEY=\"made-up-two\n", ".env": "C_KEY=made-up-three\n",
	}))
	if got := project.Redact("made-up-one made-up-two made-up-three"); got != "[A_KEY] [B_KEY] [C_KEY]" {
		t.Errorf("got %q", got)
	}
	_, err := project.Get("C_KEY")
	wantError(t, err, ".env.local, line 2")
}

func TestALiveProjectSeesANewKey(t *testing.T) {
	project := config.At(testkit.Tree(t, nil)).Live()
	for _, value := range []string{"one", "two"} {
		testkit.Write(t, filepath.Join(project.Root, ".env"), "T_KEY="+value)
		if got, err := project.Get("T_KEY"); got != value || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, value)
		}
	}
}

func TestProjectRoot(t *testing.T) {
	home := testkit.Tree(t, map[string]string{
		".devinify/config.toml": "", "plain/.git/HEAD": "", "plain/src/a": "",
		"app/.devinify/config.toml": "", "app/submodule/.git": "", "app/packages/web/.devinify/config.toml": "",
	})
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for dir, root := range map[string]string{"plain/src": "plain", "app/submodule": "app", "app/packages": "app", "app/packages/web": "app/packages/web"} {
		project, err := config.Find(filepath.Join(home, dir))
		testkit.Must(t, err)
		if want := filepath.Join(home, root); project.Root != want {
			t.Errorf("the root of %s is %s, want %s", dir, project.Root, want)
		}
	}
}

func TestReferencesCannotFillMemory(t *testing.T) {
	_, err := config.ParseEnv("A=0123456789\n" + strings.Repeat("A=${A}${A}\n", 64))
	wantError(t, err, "line 17")
}

// Whatever the text, writing other values over the entries' spans changes those values alone.
func FuzzParseEnv(f *testing.F) {
	f.Add("# c\nexport A = \"x\ny\" # c\r\nB: b # c\nC='\nD=\"d\"\nE=")
	f.Add("A=1\nB=\"${A}\\\"\"\nC=")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := config.ParseEnv(text)
		for _, entry := range slices.Backward(entries) {
			text = text[:entry.Start] + "'x'" + text[entry.End:]
		}
		again, errAgain := config.ParseEnv(text)
		kept := slices.EqualFunc(entries, again, func(a, b config.EnvEntry) bool { return a.Name == b.Name && b.Value == "x" })
		if err == nil && (errAgain != nil || !kept) {
			t.Errorf("%q: %v, then %v: %v", text, entries, again, errAgain)
		}
	})
}
