package config_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

func keyMayGo(t *testing.T, dir string) error {
	t.Helper()
	project := config.At(dir)
	key, err := project.Lookup("T_KEY")
	testkit.Must(t, err)
	url, err := project.Lookup("T_URL")
	testkit.Must(t, err)
	return project.CheckKeyMayGo(key, url)
}

func TestAKeyFromElsewhereGoesToAFilesURLOnlyOnceTrusted(t *testing.T) {
	for _, name := range []string{".env", ".env.local"} {
		dir := repository(t, map[string]string{name: "T_URL=HTTP://one\nT_PORT=1\n"})
		t.Setenv("T_KEY", "mine")
		wantError(t, keyMayGo(t, dir), "devinify trust")

		grants, err := config.At(dir).UntrustedSettings()
		testkit.Must(t, err)
		testkit.Must(t, grants[0].Give())
		testkit.Write(t, filepath.Join(dir, name), "T_URL=HTTP://one\nT_PORT=2\nAPP_URL=http://new\n")
		testkit.Must(t, keyMayGo(t, dir))

		testkit.Write(t, filepath.Join(dir, name), "T_URL=http://two\n")
		wantError(t, keyMayGo(t, dir), "devinify trust")
	}
}

func TestOnlyAKeyOfTheSameFolderNeedsNoTrust(t *testing.T) {
	dir := repository(t, map[string]string{
		".env": "T_KEY=mine\nT_URL=http://mine\n", "unpacked/.devinify/config.toml": "", "unpacked/.env": "T_URL=http://one\n",
	})
	testkit.Must(t, keyMayGo(t, dir))
	wantError(t, keyMayGo(t, filepath.Join(dir, "unpacked")), "devinify trust")
}

func TestAProgramBesideTheFileCountsOnlyOnceTrusted(t *testing.T) {
	elsewhere, err := os.Executable()
	testkit.Must(t, err)
	dir := repository(t, map[string]string{".env": "T_OWN=./own.exe\nT_INSTALLED='" + elsewhere + "'\n"})
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "own.exe"), nil, 0o755))
	t.Chdir(dir)
	project := config.At(dir)
	_, err = project.Get("T_INSTALLED")
	testkit.Must(t, err)
	_, err = project.Get("T_OWN")
	wantError(t, err, "devinify trust")

	grants, err := project.UntrustedSettings()
	testkit.Must(t, err)
	testkit.Must(t, grants[0].Give())
	if got, err := project.Get("T_OWN"); got != "./own.exe" {
		t.Errorf("got %q, %v", got, err)
	}
}

// Users' disks hold such records. They cover a file's settings but its keys and models, by their names.
func TestAStoredTrustRecordHolds(t *testing.T) {
	const content = "T_URL=http://one\nDATABASE_URL=postgres://u:p@db\nT_DSN=d\nT_WEBHOOK=w\nT_TOKEN=t\nT_MODEL=m\n"
	const covered = "DATABASE_URL = \"postgres://u:p@db\"\nT_DSN = \"d\"\nT_URL = \"http://one\"\nT_WEBHOOK = \"w\""
	dir := repository(t, map[string]string{".env": content}, ".env")
	file, err := filepath.EvalSymlinks(filepath.Join(dir, ".env"))
	testkit.Must(t, err)
	record, err := config.UserPath("trusted", fmt.Sprintf("%x", sha256.Sum256([]byte(file))))
	testkit.Must(t, err)
	testkit.Write(t, record, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(covered)), file))
	t.Setenv("T_KEY", "mine")
	testkit.Must(t, keyMayGo(t, dir))
}
