# Fails a pull request that adds instructions to a call, and says why in a comment. It needs no GPU and no history.
# Copy it to .github/workflows/. The label `accepted-slowdown` lets a pull request pass.
name: instructions

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: launchbench-instructions-${{ github.ref }}
  cancel-in-progress: true

jobs:
  count:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      # In another project: OWNER/launchbench@REVISION, of the repository that you take launchbench from, and no `with`.
      - uses: ./
        with:
          extras: build,cu13
