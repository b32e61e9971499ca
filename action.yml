name: Warpgauge
description: Judge CUDA performance on a runner without a GPU, and keep its history
branding:
  icon: activity
  color: green

inputs:
  suite:
    description: The suite file
    default: warpgauge.ini
  store:
    description: Where results are kept, in place of the suite's store
    default: ""
  base:
    description: A branch or a release to compare with, in place of the pull request's base
    default: ""
  options:
    description: More options for `warpgauge bench`, one word on each line
    default: ""
  read-only:
    description: Write nothing to the store. Always so for a pull request from a fork
    default: "false"
  site:
    description: A folder to write the history's site to, or `store`. Not for pull requests
    default: ""
  fail-without-verdict:
    description: Also fail where there is no verdict, as when the baseline cannot be built
    default: "true"
  artifact:
    description: The name under which the report is kept with the run; empty for none
    default: warpgauge-report
  install:
    description: Set to false where warpgauge is already on PATH
    default: "true"

outputs:
  verdict:
    description: fine, regression, none or error
    value: ${{ steps.measure.outputs.verdict }}
  report:
    description: The folder with summary.md and index.html
    value: ${{ steps.measure.outputs.report }}

# Values reach the script only as variables, so none is ever read as shell code.
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" prepare'
    - if: inputs.install == 'true'
      uses: actions/cache@v4
      with:
        path: ${{ steps.prepare.outputs.wheels }}
        key: ${{ steps.prepare.outputs.key }}
    - if: inputs.install == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
    - id: measure
      shell: bash
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_READ_ONLY: ${{ inputs.read-only }}
        INPUT_SITE: ${{ inputs.site }}
        INPUT_FAIL_WITHOUT_VERDICT: ${{ inputs.fail-without-verdict }}
        EVENT_PULL: ${{ github.event.pull_request.number }}
        EVENT_HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
        EVENT_QUEUE_BASE: ${{ github.event.merge_group.base_ref }}
        EVENT_BEFORE: ${{ github.event.before }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" measure'
    - if: ${{ !cancelled() && inputs.artifact != '' && steps.measure.outputs.report != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.measure.outputs.report }}
        if-no-files-found: ignore
