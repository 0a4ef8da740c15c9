package config_test

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestCredentialsInsideValuesAreRedacted(t *testing.T) {
	for setting, credential := range map[string]string{
		"DATABASE_URL=postgres://app:hunter2@db.example/shop":         "hunter2",
		"DATABASE_URL=postgres://app:made%40up%21one@localhost/shop":  "made@up!one",
		"MONGO=mongodb://app:made/up+one@a.example,b.example/shop":    "made/up+one",
		"MYSQL=app:made-up-one@tcp(db:3306)/shop":                     "made-up-one",
		"DB_CONNECTION=Server=db;User Id=sa;Pwd=made-up-one;":         "made-up-one",
		"SLACK_WEBHOOK_URL=https://chat.example/hooks/general/madeup": "https://chat.example/hooks/general/madeup",
		"ALERTS_URL=https://chat.example/hooks/T01/k3J9x0Qm2Lw8":      "k3J9x0Qm2Lw8",
		"SENTRY_DSN=https://9f8e7d6c5b4a39281706@errors.example/42":   "9f8e7d6c5b4a39281706",
	} {
		name, value, _ := strings.Cut(setting, "=")
		for _, source := range []string{".env", ".env.production", "db.env", "backend/.env", "apps/web/.env.local", "packages/db/prisma/.env", "environment"} {
			t.Run(source, func(t *testing.T) {
				if source == "environment" {
					t.Setenv(name, value)
				}
				project := config.At(testkit.Tree(t, map[string]string{source: setting}))
				got := project.Redact("cannot reach " + value + " with " + credential)
				if want := "cannot reach [" + name + "] with [" + name + "]"; got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestAPasswordThatIsAWordIsRedactedOnlyInAURL(t *testing.T) {
	project := config.At(testkit.Tree(t, map[string]string{".env": "DB=postgres://app:swordfish@db.example/shop"}))
	got := project.Redact("A swordfish: postgresql://app:swordfish@db.example:5432")
	if got != "A swordfish: postgresql://app[DB]db.example:5432" {
		t.Errorf("got %q", got)
	}
}

func TestHarmlessValuesStay(t *testing.T) {
	const settings = `CACHE_KEY=products
PAGE_CACHE_KEY=product-list-v2
SORT_KEY=created_at
PORT=30001
API_URL=https://api.example/v1beta1/internationalization
PASSWORD_RESET_URL=https://shop.example/reset
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_development
POSTGRES_DB=analytics2024
APP=OrderManagementSystem
JWT_ISSUER=shop-accounts
TOKEN_TTL=86400000
KEY_PATH=certs/server.key
`
	const madeUp = "API_KEY=made-up-one"
	files := map[string]string{".env": settings, "tests/.env": madeUp, "examples/a/.env": madeUp, "node_modules/a/.env": madeUp}
	if got := config.At(testkit.Tree(t, files)).Redact(settings + madeUp); got != settings+madeUp {
		t.Errorf("got:\n%s", got)
	}
}
