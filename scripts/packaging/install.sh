#!/bin/sh
# Installs devinify and its three tools on Linux or macOS, after checking the archive's checksum.
#
#   DEVINIFY_BIN_DIR      where they go; ~/.local/bin by default
#   DEVINIFY_RELEASE_URL  where the release's files are, if they are not beside this script
set -eu

version='@VERSION@'
published='@RELEASE_URL@'

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

platform() {
  case $(uname -s) in
    Linux) os=linux ;;
    Darwin) os=darwin ;;
    *) fail "this script is for Linux and macOS. On Windows, unpack the release's zip and run devinify init" ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) echo "${os}_amd64" ;;
    aarch64 | arm64) echo "${os}_arm64" ;;
    *) fail "there is no build for $(uname -m). Build devinify from source with Go" ;;
  esac
}

fetch() {
  case $origin in
    *://*)
      if has curl; then
        curl -fsSL --retry 2 -o "$work/$1" "$origin/$1"
      else
        wget -q -O "$work/$1" "$origin/$1"
      fi
      ;;
    *) cp "$origin/$1" "$work/$1" ;;
  esac || fail "cannot get $origin/$1"
}

sha256() {
  if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

is_ours() { LC_ALL=C grep -q github.com/devinify/devinify "$1"; }

# All is in a function, so that a download that is cut short runs nothing.
main() {
  name=devinify_${version}_$(platform)
  archive=$name.tar.gz
  bin=${DEVINIFY_BIN_DIR:-$HOME/.local/bin}
  origin=${DEVINIFY_RELEASE_URL:-}
  # Piped into a shell, this script has no folder, and the current one may be a stranger's.
  if [ -z "$origin" ] && [ "${0##*/}" = install.sh ] && [ -f "$(dirname "$0")/$archive" ]; then
    origin=$(dirname "$0")
  fi
  origin=${origin:-$published}
  [ -n "$origin" ] || fail "$archive is not beside this script. Put it there, or set DEVINIFY_RELEASE_URL"

  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  fetch checksums.txt
  fetch "$archive"
  expected=$(awk -v file="$archive" '$2 == file { print $1 }' "$work/checksums.txt")
  if [ -z "$expected" ] || [ "$(sha256 "$work/$archive")" != "$expected" ]; then
    fail "$archive does not match its checksum, so nothing was installed"
  fi
  tar -xzf "$work/$archive" -C "$work"

  tools='devinify web_scraper search_engine llm_api'
  for tool in $tools; do
    if [ -e "$bin/$tool" ] && ! is_ours "$bin/$tool"; then
      fail "$bin/$tool is another program, so nothing was installed. Choose another folder with DEVINIFY_BIN_DIR"
    fi
  done
  mkdir -p "$bin"
  for tool in $tools; do
    # The tools are links to devinify, and stay links. A rename can replace a program that is running.
    rm -f "$bin/.$tool.new"
    cp -PR "$work/$name/$tool" "$bin/.$tool.new"
    mv -f "$bin/.$tool.new" "$bin/$tool"
  done

  echo "Installed devinify $version in $bin."
  case :$PATH: in
    *:"$bin":*) ;;
    *) echo "Add this line to your shell's profile: export PATH=\"$bin:\$PATH\"" ;;
  esac
  echo "Next, run \`devinify init\` in a project."
}

main
