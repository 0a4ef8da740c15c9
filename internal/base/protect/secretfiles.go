package protect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/secret"
)

// Where programs keep credentials, below a home folder.
const homeCredentials = `.ssh .gnupg .aws .azure .kube .docker .oci .ansible .pulumi/credentials.json .vault-token
	.netrc .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .s3cfg .boto .password-store .pki
	.gem/credentials .cargo/credentials .cargo/credentials.toml .terraform.d/credentials.tfrc.json .terraformrc
	.m2/settings.xml .gradle/gradle.properties .composer/auth.json .fly .wrangler .netlify
	.bash_history .zsh_history .psql_history .mysql_history .python_history .node_repl_history
	.claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .cursor/mcp.json
	.config/gcloud .config/gh .config/hub .config/glab-cli .config/git/credentials .config/github-copilot
	.config/doctl .config/rclone .config/op .config/sops .config/stripe .config/containers/auth.json
	.config/google-chrome .config/chromium .mozilla .local/share/keyrings .local/share/opencode/auth.json
	.cache/huggingface/token Library/Keychains Library/Cookies`

const systemCredentials = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/master.passwd /etc/ssl/private
	/etc/kubernetes /run/secrets /var/run/secrets`

// Variables that move a credential store elsewhere.
const credentialVariables = `GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE
	CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC`

// Secret reports whether path holds credentials. A relative path starts at the root.
func (p *Paths) Secret(path string) bool {
	return slices.ContainsFunc(p.names(path), func(name string) bool {
		if strings.HasSuffix(name, ".pub") {
			return false
		}
		return p.secretByName(name) || isSecretByContent(name) ||
			slices.ContainsFunc(p.credentials(), func(store string) bool { return Inside(store, name) }) ||
			p.isEnvTarget(name)
	})
}

// isEnvTarget reports whether the project's .env is a link to path.
func (p *Paths) isEnvTarget(path string) bool {
	return slices.ContainsFunc([]string{".env", ".env.local"}, func(name string) bool {
		link := filepath.Join(p.Root, name)
		return link != path && p.Real(link) == path
	})
}

// Credentials lists the files and folders outside the project where credentials are kept. They need not exist.
func (p *Paths) Credentials() []string { return p.credentials() }

// CredentialsIn lists where credentials are kept in a home folder.
func CredentialsIn(home string) []string {
	var stores []string
	for name := range strings.FieldsSeq(homeCredentials) {
		stores = append(stores, home+filepath.FromSlash("/"+name))
	}
	return stores
}

func (p *Paths) listCredentials() []string {
	stores := strings.Fields(systemCredentials)
	if p.Home != "" {
		stores = append(stores, CredentialsIn(p.Home)...)
	}
	for _, dir := range config.BrowserDirs() {
		stores = append(stores, Real(dir))
	}
	for name := range strings.FieldsSeq(credentialVariables) {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			if filepath.IsAbs(path) && !Inside(Real(path), p.Root) && path != os.DevNull {
				stores = append(stores, Real(path))
			}
		}
	}
	return stores
}

func (p *Paths) secretByName(path string) bool {
	inner, name := key(p.fromRoot(path)), strings.ToLower(filepath.Base(path))
	if inKeyFolder(inner) || strings.HasPrefix(inner, "/proc/") && name == "environ" {
		return true
	}
	certain := secret.IsEnvFile(name) || isCredentialName(name) || isTerraformState(name)
	isFixture := plain.ContainsAny(inner, "/testdata/", "/fixtures/", "/test/", "/tests/", "/certs/ca", "/etc/ssl/")
	likely := isLikelySecret(name) && !isFixture
	if !certain && !likely {
		return false
	}
	// A folder named .env is a virtualenv, and process.env or user.key is a file only if it exists.
	info, err := os.Stat(path)
	if err != nil {
		return certain
	}
	return !info.IsDir()
}

func inKeyFolder(path string) bool { return plain.ContainsAny(path, "/.ssh/", "/.aws/", "/.gnupg/") }

// mayBeSecret is a quick test of a file's own name, for those who look through many.
func mayBeSecret(name string) bool {
	name = strings.ToLower(name)
	return secret.IsEnvFile(name) || isCredentialName(name) || isLikelySecret(name) ||
		isTerraformState(name) || isTerraformVariables(name)
}

func isTerraformState(name string) bool {
	return strings.HasSuffix(name, ".tfstate") || strings.Contains(name, ".tfstate.") && strings.HasSuffix(name, ".backup")
}

func isTerraformVariables(name string) bool {
	return strings.HasSuffix(name, ".tfvars") || strings.HasSuffix(name, ".tfvars.json")
}

// isSecretByContent judges the files that hold a password in some projects and only plain settings in most.
func isSecretByContent(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if !isTerraformVariables(name) || secret.IsExample(name) {
		return false
	}
	content, _ := safefile.ReadSmall(path, 1<<20)
	_, hasToken := secret.InText(string(content))
	settings := strings.FieldsFunc(string(content), func(r rune) bool { return strings.ContainsRune("\n,{", r) })
	return hasToken || slices.ContainsFunc(settings, secret.InLine)
}

// IsEnvFile reports whether path is named as .env and its variants are.
func IsEnvFile(path string) bool { return secret.IsEnvFile(filepath.Base(path)) }

func isCredentialName(name string) bool {
	switch name {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", "_netrc", ".git-credentials", ".pgpass", ".pypirc":
		return true
	}
	return false
}

func isLikelySecret(name string) bool {
	switch filepath.Ext(name) {
	case ".env", ".key", ".p12", ".pfx":
		return !secret.IsExample(name)
	case ".pem":
		isKey := plain.ContainsAny(name, "key", "priv") && !strings.Contains(name, "pub")
		return isKey || !plain.ContainsAny(name, "cert", "pub", "chain", "ca.", "ca-")
	case ".json", ".yml", ".yaml", ".toml":
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		first, _, _ := strings.Cut(strings.TrimPrefix(stem, "."), ".")
		isGoogleKey := filepath.Ext(name) == ".json" &&
			plain.ContainsAny(stem, "service-account", "service_account", "client_secret")
		return (stem == "credentials" || first == "secrets" || isGoogleKey) && !secret.IsExample(name)
	}
	return false
}
