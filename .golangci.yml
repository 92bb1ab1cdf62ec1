version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - nolintlint
    - unconvert
    - usetesting
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since)$
          msg: on Windows it moves in steps of milliseconds; use internal/base/clock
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
      # These want a date or a deadline, or are written as a user would write them.
      - linters: [forbidigo]
        path: _test\.go$|^(bench|examples|internal/(base/clock|opencl/progcache|testing))/

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
