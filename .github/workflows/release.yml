# Builds and checks every package of a tag, and keeps them as an artifact. It cannot publish: see docs/releasing.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    name: Every package
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          # What is released is built from the sources alone.
          cache: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that the offline tests need
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Check that the repository's plugin has the tag's version
        run: |
          go run ./cmd/plugin/generate -version "${GITHUB_REF_NAME#v}"
          git diff --exit-code
      - run: .ci/release "$GITHUB_REF_NAME" "$GITHUB_REPOSITORY"
      - run: .ci/validators
      - run: .ci/live ./internal/e2e -run '^TestLive.*(Packages|Plugin)'
      - run: .ci/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ github.ref_name }}
          path: dist/
          if-no-files-found: error
          compression-level: 0
