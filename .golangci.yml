version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    usetesting:
      # Shared devices and cleanups outlive the test's own context.
      context-background: false
  exclusions:
    rules:
      # A deferred Close releases something whose work is already done or lost.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # A command cannot report that it failed to report.
      - linters: [errcheck]
        source: 'fmt\.Fprint'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
