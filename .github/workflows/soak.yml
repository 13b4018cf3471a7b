name: Soak

on:
  schedule:
    - cron: "43 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  soak:
    name: 10,000 seeds from ${{ matrix.first-seed }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        first-seed: [1, 10001, 20001, 30001, 40001, 50001, 60001, 70001, 80001, 90001]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: make soak
        env:
          BURSTGUARD_FIRST_SEED: ${{ matrix.first-seed }}
