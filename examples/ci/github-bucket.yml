# .github/workflows/performance.yml: results and pages for main, each release and each pull request
# go to a bucket that anyone may read. Only code from this repository runs beside a credential.
name: Performance
on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  STORE: gs://MY-BUCKET/benchmarks

jobs:
  own:
    if: >-
      github.event_name == 'push' || (github.actor != 'dependabot[bot]' &&
      github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install --yes rclone # and what the build needs
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - uses: OWNER/warpgauge@v0.2.0
        with:
          store: ${{ env.STORE }}
          site: store

  outside:
    if: >-
      github.event_name == 'pull_request' && (github.actor == 'dependabot[bot]' ||
      github.event.pull_request.head.repo.full_name != github.repository)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install --yes rclone # and what the build needs
      - uses: OWNER/warpgauge@v0.2.0
        env:
          RCLONE_GCS_ANONYMOUS: "true"
        with:
          store: ${{ env.STORE }}
