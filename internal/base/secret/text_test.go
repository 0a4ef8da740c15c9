package secret_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/secret"
)

func TestInText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	made := func(length int) string {
		const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
		text := make([]byte, length)
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	const password = "a password in a URL"
	for range 50 {
		for token, want := range map[string]string{
			"postgres://admin:" + made(12) + "@db.example.com/app": password,
			"redis://:hunter2@localhost:6379":                      password,
			"mysql://root:p@ss!w0rd@[::1]/app":                     password,
			"postgres://admin:admin@db.example.com":                password,
			"-----BEGIN RSA PRIVATE KEY-----\n" + made(64):         "a private key",
			`-----BEGIN PRIVATE KEY-----\n` + made(64):             "a private key",
			"KEY=sk-proj-" + made(48):                              "an API key",
			"sk-ant-api03-" + made(90):                             "an API key",
			"ghp_" + made(36):                                      "a GitHub token",
			"AKIA" + strings.ToUpper(made(16)):                     "an AWS access key",
			"AIza" + made(35):                                      "a Google API key",
			"xoxb-1234567-" + made(24):                             "a Slack token",
			"sk_live_" + made(24):                                  "a Stripe key",
			"eyJ" + made(20) + ".eyJ" + made(30) + "." + made(43):  "a JSON Web Token",
		} {
			if kind, found := secret.InText("Deploy with `" + token + "`, then wait."); !found || kind != want {
				t.Fatalf("%s: got %q, want %q", token, kind, want)
			}
		}
	}
}

func TestPlaceholdersAreNotSecrets(t *testing.T) {
	const harmless = `postgres://user:PASSWORD@host postgres://user:pass@host/db https://me:<token>@example.com
		mysql://app:$DB_PASS@db.example.com mysql://app:${DB_PASS}@db.example.com mysql://app:%DB_PASS%@db.example.com
		https://a:{{secret}}@example.com https://a:xxxx@example.com https://a:****@example.com https://a:...@example.com
		postgres://u:[YOUR-PASSWORD]@db.example.com postgres://u:yourpassword@db.example.com https://a:GH_TOKEN@example.com
		postgres://postgres:postgres@localhost amqp://guest:guest@rabbitmq:5672 postgres://app:app@127.0.0.1:5432/app
		ssh://git@example.com:22/a.git http://localhost:3000/@me http://[::1]:3000/@vite/client http://host:PORT/@me git@example.com:a/b.git
		sk-... sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx sk-your-api-key-goes-right-here ghp_XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX
		AKIAIOSFODNN7EXAMPLE task-queue-worker-configuration-2024 sk-learn-compatible-estimator-api npm_config_registry
		hf_hub_download_with_retry_and_progress_bar 2bc54da0f1e2d3c4b5a697887766554433221100`
	texts := append(strings.Fields(harmless), harmless, "", "Send Bearer $TOKEN",
		"The file starts with -----BEGIN OPENSSH PRIVATE KEY----- and must have mode 600.")
	for _, text := range texts {
		if kind, found := secret.InText(text); found {
			t.Errorf("%s was taken for %s", text, kind)
		}
	}
}
