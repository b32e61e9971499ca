# .github/workflows/performance.yml: judges each pull request, and shows main's history on GitHub
# Pages. The store is kept in the Actions cache, where a pull request cannot change main's.
name: Performance
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1,4" # GitHub removes a cache that is unused for a week

permissions:
  contents: read

# Two runs that began with the same cache would each save it without the other's results.
concurrency: performance-${{ github.ref }}

jobs:
  measure:
    runs-on: ubuntu-latest
    outputs:
      has-site: ${{ steps.site.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/store
          key: warpgauge-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: warpgauge-store-
      # Install here what the suite's build needs, such as nvcc.
      - id: warpgauge
        uses: OWNER/warpgauge@v0.2.0
        with:
          store: ${{ runner.temp }}/store
          site: ${{ runner.temp }}/site
      # A regression on main fails the job, and is published all the same.
      - id: site
        if: >-
          !cancelled() && github.event_name != 'pull_request' &&
          contains(fromJSON('["fine", "regression", "none"]'), steps.warpgauge.outputs.verdict)
        uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site
      - if: ${{ !cancelled() && steps.site.outcome != 'skipped' }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/store
          key: warpgauge-store-${{ github.run_id }}-${{ github.run_attempt }}

  # The only job that may write. It runs none of the project's code.
  deploy:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.has-site == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
