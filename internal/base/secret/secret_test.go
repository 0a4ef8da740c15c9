package secret_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/secret"
)

func TestSettingsOfAnEnvFile(t *testing.T) {
	for want, settings := range map[bool][]string{
		false: {
			"DB_NAME=app_test", "DB_PATH=./test.db", "DB_USER=postgres", "DATABASE_URL=postgres://localhost:5432/app_test", "REDIS_URL=redis://cache:6379/0",
			"APP_TITLE=My Shop", "AWS_REGION=eu-west-1", "OPENAI_MODEL=gpt-4o-mini", "FEATURES=search,beta", "AUTH_ENABLED=yes", "DB_PASSWORD=",
			"KEY_PATH=./a.pem", "AUTH_URL=http://localhost:3000/api/auth", "MAIL_FROM=a@example.com", "NEXT_PUBLIC_ID=a1b2c3d4e5", "MAIL_PASSWORD=null",
			"MAX_TOKENS=4096", "SEED=42", "AUTH_PROVIDER=github", "JWT_EXPIRES_IN=7d",
			"DATABASE_URL=postgresql+asyncpg://localhost/app_test2024", "IMAGE_TAG=ubuntu2204", "MAIN_CLASS=ApplicationConfiguration",
			"TOKEN_EXPIRES=15m", "REFRESH_TOKEN_LIFETIME=86400", "ENABLE_AUTH=off", "DB_DSN=sqlite:///data/app.db",
		},
		true: {
			"DB_PASSWORD=1234", "DB_PW=swordfish", "SALT=pepper", "ODD=a1b2c3d4e5f6", "DATABASE_URL=postgres://u:p@localhost/db", "STRIPE_KEY_LIVE=abc",
			"MYSQL=root:pw@tcp(db)/app", "DB_CONNECTION=Server=db;Password=abc", "DB=jdbc:mysql://db/app?user=a&password=b",
			"RPC_URL=https://rpc.example/v3/0a1b2c3d4e5f60718293", "VITE_API_KEY=abc", `OPTIONS={"token":"abc"}`, "PEM=a\nb",
			"DB_PASS2=abc", "OPENAI_KEY2=abc", "DBPASS=abc", "JWTSECRET=abc", "STRIPE_SK=abc", "ORACLE=app/abc@db:1521/x",
			"SENTRY_DSN=https://abc@errors.example/1", "DB_DSN=host=db password=abc",
		},
	} {
		for _, setting := range settings {
			if name, value, _ := strings.Cut(setting, "="); secret.IsInEnvFile(name, value) != want {
				t.Errorf("%s: secret should be %v", setting, want)
			}
		}
	}
}

func TestVariablesAndLinesOfSettings(t *testing.T) {
	for want, lines := range map[bool][]string{
		false: {
			"PWD=/home/me/app", "PRIMARY_KEY=order_id", "KEY_FILE=/tmp/k3J9x0Qm2Lw8/key",
			"SSH_AUTH_SOCK=/tmp/ssh-Xk3b9Zq1/agent.7", "GIT_CONFIG_KEY_0=commit.gpgsign", "RANDOM_SEED=1234",
			"GITHUB_SHA=2bc54da0f1e2d3c4b5a697887766554433221100", "LS_COLORS=di=01;34:*.key=01;35", "CACHE_KEY=products-v2",
			"PATH=/nix/store/0c3jq8w1k5m7x9z2b4d6f8h0j2l4n6p8-go/bin:/usr/bin", "BASE=node:20@sha256:12ab34", "ADMIN=mailto:a@example.com",
			"registry=https://registry.example/", "always-auth=true", "\turl = git@example.com:a/b.git", "[user]", "",
			"TOKEN_URL=https://id.example/oauth2/v1beta1/token", "APP_URL=http://localhost:3000/@me",
		},
		true: {
			"COSMOS_PRIMARY_KEY=k3J9x0Qm2Lw8==", "PGPASSWORD=x", "MYSQL_PWD=x", "API_KEY_2=x", "GH=ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", "DB=postgres://u:a/b@db/app",
			"ALERTS=https://chat.example/hooks/k3J9x0Qm2Lw8", "ERRORS=https://9f8e7d6c5b4a39281706@errors.example/1",
			"//registry.example/:_authToken=x", "\textraheader = AUTHORIZATION: basic eA==", `  "password": "x",`, "api-key: x",
			`[url "https://me:x@example.com/"]`, "JAVA_OPTS=-Xmx1g -Ddb.password=x",
		},
	} {
		for _, line := range lines {
			if secret.InLine(line) != want {
				t.Errorf("%s: secret should be %v", line, want)
			}
		}
	}
}

// Whatever letters and digits a generated password has, it is found inside a value with a harmless name.
func TestAGeneratedCredentialIsFoundInAnyValue(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		credential := make([]byte, 24+random.IntN(40))
		for i := range credential {
			credential[i] = alphabet[random.IntN(len(alphabet))]
		}
		for _, form := range []string{
			"%s", "amqp://me:%s@host/", "https://%s@host/1", "https://host/hook/%s", "wss://host?id=%s", "me:%s@tcp(host)/db",
			"Host=db;Password=%s;", `{"token": "%s"}`,
		} {
			value := fmt.Sprintf(form, credential)
			if !secret.IsInEnvFile("A", value) || !slices.Contains(secret.Spellings("A", value), string(credential)) {
				t.Fatalf("%s is spelled %q", value, secret.Spellings("A", value))
			}
		}
	}
}
