version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports run one way: cmd -> worker -> storage -> jobs -> spectral.
    depguard:
      rules:
        spectral:
          list-mode: lax
          files: ["${base-path}/spectral/**", "${base-path}/internal/parallel/**", "!$test"]
          allow:
            - github.com/fiedlerdb/fiedler/spectral
            - github.com/fiedlerdb/fiedler/internal
          deny:
            - { pkg: github.com/fiedlerdb/fiedler, desc: spectral is a library of its own }
            - { pkg: github.com/jackc, desc: spectral knows nothing of SQL }
            - { pkg: github.com/hibiken, desc: spectral knows nothing of queues }
            - { pkg: github.com/redis, desc: spectral knows nothing of queues }
        jobs:
          list-mode: lax
          files: ["${base-path}/jobs/**", "!$test"]
          deny:
            - { pkg: github.com/fiedlerdb/fiedler/storage, desc: storage imports jobs }
            - { pkg: github.com/fiedlerdb/fiedler/worker, desc: worker imports jobs }
            - { pkg: github.com/jackc, desc: jobs knows nothing of SQL }
            - { pkg: github.com/hibiken, desc: jobs knows nothing of queues }
            - { pkg: github.com/redis, desc: jobs knows nothing of queues }
        spec:
          list-mode: lax
          files: ["${base-path}/jobs/spec/**", "${base-path}/storage/client/**", "!$test"]
          allow:
            - github.com/fiedlerdb/fiedler/jobs/spec
            - github.com/fiedlerdb/fiedler/spectral
            - github.com/fiedlerdb/fiedler/internal/filter
            - github.com/fiedlerdb/fiedler/internal/suggest
          deny:
            - { pkg: github.com/fiedlerdb/fiedler, desc: a producer links only what it needs to submit a job }
        storage:
          list-mode: lax
          files: ["${base-path}/storage/**", "${base-path}/migrations/**", "!$test"]
          deny:
            - { pkg: github.com/fiedlerdb/fiedler/worker, desc: worker imports storage }
            - { pkg: github.com/hibiken, desc: storage knows nothing of queues }
            - { pkg: github.com/redis, desc: storage knows nothing of queues }
            - { pkg: github.com/spf13, desc: flags belong in cmd }
        worker:
          list-mode: lax
          files: ["${base-path}/worker/**", "!$test"]
          deny:
            - { pkg: github.com/fiedlerdb/fiedler/cmd, desc: cmd imports worker }
            - { pkg: github.com/spf13, desc: flags belong in cmd }
        cmd:
          list-mode: lax
          files: ["${base-path}/cmd/**", "!$test"]
          deny:
            - { pkg: github.com/jackc, desc: SQL belongs in storage }
            - { pkg: github.com/hibiken, desc: queues belong in worker }
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback # Deferred, and a no-op after Commit.
        - (*github.com/jackc/pgx/v5.Conn).Close
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: lax
    presets:
      - std-error-handling # Close, Flush and printing to the terminal.
    rules:
      - path: kernel/gen/
        text: "dot-imports" # avo is written so that its instructions read as assembly.
      - path: _test\.go
        linters: [unparam] # A function may take a value that today's tests all share.

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fiedlerdb/fiedler]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
