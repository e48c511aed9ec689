# Release archives. `.ci/packages` builds them, and every other package from their binaries. Nothing is published.
version: 2
project_name: coagent8
dist: .cache/archives

before:
  hooks:
    - go mod download
    - bash .ci/notices .cache/notices/NOTICES.txt

builds:
  - main: ./cmd/coagent8
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - LICENSE
      - src: .cache/notices/NOTICES.txt
        strip_parent: true

# .ci/packages makes one list for all packages.
checksum:
  disable: true

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

changelog:
  disable: true

release:
  disable: true
