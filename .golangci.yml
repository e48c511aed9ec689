version: "2"

run:
  build-tags: [live, stress]
  relative-path-mode: gomod

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  exclusions:
    # Unchecked Close, Flush, Remove and printing.
    presets: [std-error-handling]
    rules:
      # The protocol has deprecated roots, and today's hosts still give their folder in no other way.
      - linters: [staticcheck]
        text: "SA1019: .*Root"

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    staticcheck:
      # The defaults, less ST1005: our errors are full sentences for people to read.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022]

    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disable-stuttering-check]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: unused-parameter
        - name: var-declaration
        - name: var-naming

    depguard:
      rules:
        # The layers, from the top. Each folder may import itself and the layers below it; cmd may import them all.
        mcp:
          list-mode: lax
          files: ["${base-path}/mcp/**", "!$test"]
          allow: [coagent8/mcp, coagent8/execution, coagent8/review, coagent8/backends, coagent8/workspace, coagent8/models, coagent8/sessions, coagent8/skills, coagent8/storage, coagent8/security, coagent8/internal]
          deny: &upward
            - pkg: coagent8/
              desc: a folder imports only from the layers below its own
        execution:
          list-mode: lax
          files: ["${base-path}/execution/**", "!$test"]
          allow: [coagent8/execution, coagent8/review, coagent8/backends, coagent8/workspace, coagent8/models, coagent8/sessions, coagent8/skills, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        review:
          list-mode: lax
          files: ["${base-path}/review/**", "!$test"]
          allow: [coagent8/review, coagent8/backends, coagent8/workspace, coagent8/models, coagent8/sessions, coagent8/skills, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        backends:
          list-mode: lax
          files: ["${base-path}/backends/**", "!${base-path}/backends/internal/conformance/**", "!$test"]
          allow: [coagent8/backends, coagent8/workspace, coagent8/models, coagent8/sessions, coagent8/skills, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        workspace:
          list-mode: lax
          files: ["${base-path}/workspace/**", "!$test"]
          allow: [coagent8/workspace, coagent8/models, coagent8/sessions, coagent8/skills, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        models:
          list-mode: lax
          files: ["${base-path}/models/**", "!$test"]
          allow: [coagent8/models, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        sessions:
          list-mode: lax
          files: ["${base-path}/sessions/**", "!$test"]
          allow: [coagent8/sessions, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        skills:
          list-mode: lax
          files: ["${base-path}/skills/**", "!$test"]
          allow: [coagent8/skills, coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        project:
          list-mode: lax
          files: ["${base-path}/internal/project/**", "!$test"]
          allow: [coagent8/storage$, coagent8/security, coagent8/internal/proc, coagent8/internal/jsonc]
          deny: *upward
        storage:
          list-mode: lax
          files: ["${base-path}/storage/**", "!$test"]
          allow: [coagent8/storage, coagent8/security, coagent8/internal]
          deny: *upward
        security:
          list-mode: lax
          files: ["${base-path}/security/**", "!$test"]
          allow: [coagent8/security, coagent8/internal]
          deny: *upward
        proc:
          list-mode: lax
          files: ["${base-path}/internal/proc/**", "!$test"]
          allow: [coagent8/internal/contract, coagent8/internal/schema, coagent8/internal/text]
          deny: *upward
        debuglog:
          list-mode: lax
          files: ["${base-path}/internal/debuglog/**", "!$test"]
          allow: [coagent8/security, coagent8/internal/text]
          deny: *upward
        leaves:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/debuglog/**", "!${base-path}/internal/proc/**", "!${base-path}/internal/project/**", "!$test"]
          allow: [coagent8/internal/contract, coagent8/internal/schema, coagent8/internal/text]
          deny: *upward

        execution-subpackages:
          list-mode: lax
          files: ["${base-path}/execution/*/**", "!$test"]
          deny:
            - pkg: coagent8/execution$
              desc: the controller uses its subpackages, never the other way round
        mcp-sdk:
          list-mode: lax
          files: [$all, "!${base-path}/mcp/**", "!${base-path}/fixtures/**", "!$test"]
          deny:
            - pkg: github.com/modelcontextprotocol/go-sdk
              desc: only mcp knows the protocol
        fixtures:
          list-mode: lax
          files: [$all, "!${base-path}/fixtures/**", "!${base-path}/backends/internal/conformance/**", "!$test"]
          deny:
            - pkg: coagent8/fixtures
              desc: fixtures are for tests only
        processes:
          list-mode: lax
          files: [$all, "!${base-path}/internal/proc/**", "!${base-path}/fixtures/**", "!$test"]
          deny:
            - pkg: os/exec
              desc: start processes through internal/proc, which leaves no orphans
