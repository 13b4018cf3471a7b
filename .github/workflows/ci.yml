name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: make ${{ matrix.targets }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Together these are the targets of .ci/run.
        targets: [test browser, lint api licences, synth emulator, mutants, installs]
    env:
      BURSTGUARD_BROWSER: google-chrome # the runner has it already
      TARGETS: ${{ matrix.targets }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # make api compares with the released commit
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - run: make tools
      - run: xargs make --keep-going <<<"$TARGETS"
