package protect_test

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/protect"
)

func TestSecretSetting(t *testing.T) {
	for want, settings := range map[bool][]string{
		false: {
			"DB_NAME=app_test", "DB_PATH=./test.db", "DB_USER=postgres", "DATABASE_URL=postgres://localhost:5432/app_test", "REDIS_URL=redis://cache:6379/0",
			"APP_TITLE=My Shop", "AWS_REGION=eu-west-1", "OPENAI_MODEL=gpt-4o-mini", "FEATURES=search,beta", "AUTH_ENABLED=yes", "DB_PASSWORD=",
			"KEY_PATH=./a.pem", "AUTH_URL=http://localhost:3000/api/auth", "MAIL_FROM=a@example.com", "NEXT_PUBLIC_ID=a1b2c3d4e5", "MAIL_PASSWORD=null",
			"MAX_TOKENS=4096", "SEED=42", "AUTH_PROVIDER=github", "JWT_EXPIRES_IN=7d",
			"DATABASE_URL=postgresql+asyncpg://localhost/app_test2024", "IMAGE_TAG=ubuntu2204", "MAIN_CLASS=ApplicationConfiguration",
		},
		true: {
			"DB_PASSWORD=1234", "DB_PW=swordfish", "SALT=pepper", "ODD=a1b2c3d4e5f6", "DATABASE_URL=postgres://u:p@localhost/db", "STRIPE_KEY_LIVE=abc",
			"MYSQL=root:pw@tcp(db)/app", "DB_CONNECTION=Server=db;Password=abc", "DB=jdbc:mysql://db/app?user=a&password=b",
			"RPC_URL=https://rpc.example/v3/0a1b2c3d4e5f60718293", "VITE_API_KEY=abc", `OPTIONS={"token":"abc"}`, "PEM=a\nb",
		},
	} {
		for _, setting := range settings {
			if name, value, _ := strings.Cut(setting, "="); protect.SecretSetting(name, value) != want {
				t.Errorf("%s: secret should be %v", setting, want)
			}
		}
	}
}
