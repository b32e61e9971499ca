# .github/workflows/performance.yml: judges each pull request, and keeps nothing.
name: Performance
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install here what the suite's build needs, such as nvcc.
      - uses: OWNER/warpgauge@v0.2.0
