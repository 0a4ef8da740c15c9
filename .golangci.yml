version: "2"
run:
  tests: true
  build-tags: [realhosts]
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point down the folders of docs/architecture.md.
    depguard:
      rules:
        app:
          files: ['**/internal/{setup,memory,safety,web,model,text,base}/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/app}]
        setup:
          files: ['**/internal/{memory,safety,web,model,text,base}/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/setup}]
        memory:
          files: ['**/internal/{safety,web,model,text,base}/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/memory}]
        safety:
          files: ['**/internal/{web,model,text,base}/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/safety}]
        web:
          files: ['**/internal/{model,text,base}/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/web}]
        model:
          files: ['**/internal/{text,base}/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/model}]
        text:
          files: ['**/internal/base/**', '!$test']
          deny: [{pkg: github.com/devinify/devinify/internal/text}]
    errcheck:
      # A command's output goes through console.Streams, which reports a failed write when the command ends.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Closing something that was only read cannot lose data.
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)'
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
