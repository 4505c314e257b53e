name: Fuzz nightly
on:
  schedule:
    - cron: '17 1 * * *'
  workflow_dispatch:
permissions: read-all
jobs:
  # One after another: each takes the corpus that the one before it left.
  targets:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        include:
          - {mode: batch, sanitizer: address, seconds: 3600}
          - {mode: batch, sanitizer: undefined, seconds: 3600}
          - {mode: prune, sanitizer: address, seconds: 600}
          - {mode: coverage, sanitizer: coverage, seconds: 600}
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c
          sanitizer: ${{ matrix.sanitizer }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: ${{ matrix.mode }}
          fuzz-seconds: ${{ matrix.seconds }}
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ secrets.GITHUB_TOKEN }}

  long-tests:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ci/test sanitized-long

  # ClusterFuzzLite groups crashes by their stack, which all miscompiles share. A campaign groups
  # them by cause, and reduces them.
  campaign:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ci/fuzz short 3600
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: findings
          path: |
            build-fuzz-state/short*
            build-fuzz-state/crashes
