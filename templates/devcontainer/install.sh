#!/bin/sh
# Written by `devinify init --devcontainer`. It runs as root while the image is built.
set -eu

if command -v apt-get >/dev/null; then
	export DEBIAN_FRONTEND=noninteractive
	apt-get update
	add() { apt-get install -y --no-install-recommends "$@"; }
elif command -v apk >/dev/null; then
	add() { apk add --no-cache "$@"; }
else
	add() { dnf install -y "$@"; }
fi
add ca-certificates git || true
command -v node >/dev/null || add nodejs || true
# Ubuntu's Chromium is a snap, which cannot run in a container.
add chromium && chromium --version ||
	echo "devinify: this image offers no Chromium. Install a browser, and set DEVINIFY_BROWSER to it." >&2

# Docker denies the namespaces that Chromium's own sandbox needs; here the container is the boundary.
mkdir -p /usr/local/lib/devinify /usr/local/bin
printf '#!/bin/sh\nexec chromium --no-sandbox "$@"\n' >/usr/local/lib/devinify/browser
chmod 755 /usr/local/lib/devinify/browser

# The binary is not in git. A teammate who lacks it still gets a container.
binary="$(dirname "$0")/devinify"
if [ -f "$binary" ] && install -m 755 "$binary" /usr/local/bin/devinify && /usr/local/bin/devinify --version; then
	for tool in web_scraper search_engine llm_api; do
		ln -sf devinify "/usr/local/bin/$tool"
	done
else
	echo "devinify: no Linux binary in .devcontainer/devinify. Run 'devinify init' outside the container, then rebuild." >&2
fi
