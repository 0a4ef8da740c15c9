name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      # The sandbox's tests make namespaces, and others wait for orphans to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            ~/.cache/go-build
            ~/.cache/devinify-ci
          key: go-1.26-${{ hashFiles('go.sum', '.ci/run') }}
      - run: git config --global --add safe.directory "$PWD" && bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      # Fixtures are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # Under CI=true, a test that needs bubblewrap would fail and not skip.
      - run: CI=false go test -short ./...
      - name: Install from a release
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: scripts/release 0.0.0-ci "darwin/$(go env GOARCH)" && scripts/check-install
      - name: Install from devinify.exe alone, as the zip has it
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        run: |
          go build -o "$RUNNER_TEMP/devinify.exe" ./cmd/devinify
          git init -q "$RUNNER_TEMP/project" && cd "$RUNNER_TEMP/project"
          ../devinify.exe init --bin-dir ../bin
          for tool in web_scraper search_engine llm_api; do
            "../bin/$tool.exe" --version | grep "^$tool "
          done
      - name: Confine a command with Seatbelt
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: |
          go build -o "$RUNNER_TEMP/devinify" ./cmd/devinify
          git init -q "$RUNNER_TEMP/project" && cd "$RUNNER_TEMP/project"
          ../devinify sandbox -- sh -c 'touch ~/escaped .mcp.json; mktemp -d && touch made'
          test -e made
          test ! -e ~/escaped
          test ! -e .mcp.json

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: scripts/release "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" dist/devinify_* dist/install.sh dist/checksums.txt dist/npm/*.tgz --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
