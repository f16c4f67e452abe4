version: "2"

linters:
  default: standard
  enable:
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - nolintlint
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Reports go to a terminal or a buffer, where a failed write has nowhere else to go.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Meant to be deferred: callers who want the queues' last error call Finish.
        - (*github.com/opencl/opencl/cl.Context).Close
    govet:
      enable:
        - nilness
        - unusedwrite
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: disable

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
