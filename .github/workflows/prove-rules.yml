name: Prove the rules
on:
  pull_request:
    paths: ['optimizer/rules/**', 'oracle/prove/**', 'tests/rules/**']
  workflow_dispatch:
permissions: read-all
jobs:
  rules:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ci/start
      - run: ci/prove-rules
