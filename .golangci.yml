version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Output to a terminal or a buffer has nowhere to report its own failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        # Methods that implement an interface read better with their parameters named.
        - {name: unused-parameter, disabled: true}
        - {name: exported, disabled: true}
  exclusions:
    warn-unused: false
    rules:
      # A deferred Close frees a resource. Code that writes must call Close itself and check it.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)$'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/lakeferry/lakeferry]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
