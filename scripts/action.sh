#!/usr/bin/env bash
# The steps of action.yml, which docs/ci.md describes. Usage: action.sh prepare|install|measure
set -euo pipefail

source=$(dirname "$(dirname "$(realpath "$0")")")
wheels=$RUNNER_TEMP/warpgauge-wheels

fail() {
    echo "::error title=Warpgauge::$*"
    exit 2
}

output() {
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

# Benchmarks are code. These events hold a write token and secrets, whoever caused them.
refuse_privileged_events() {
    case $GITHUB_EVENT_NAME in
    pull_request | merge_group | push | release | schedule | workflow_dispatch) ;;
    *) fail "On $GITHUB_EVENT_NAME a stranger's code could run beside your token and secrets." \
        "Use pull_request, merge_group, push, release, schedule or workflow_dispatch." ;;
    esac
}

# A wheel fits the same sources on the same system.
prepare() {
    local sum
    sum=$(cd "$source" && {
        find CMakeLists.txt cmake gpus models scripts src -type f -print0 | LC_ALL=C sort -z |
            xargs -0 sha256sum
        cat /etc/os-release
        nvcc --version 2>/dev/null || true
    } | sha256sum)
    output key "warpgauge-${sum%% *}"
    output wheels "$wheels"
}

# Only warpgauge goes on PATH, so the job's own Python stays the one that benchmarks use.
install() {
    local environment=$RUNNER_TEMP/warpgauge-environment links=$RUNNER_TEMP/warpgauge-bin
    python3 -m venv "$environment"
    compgen -G "$wheels/warpgauge-*.whl" >/dev/null ||
        "$environment/bin/python" -m pip wheel --no-deps --wheel-dir "$wheels" "$source"
    "$environment/bin/python" -m pip install --quiet --no-index "$wheels"/warpgauge-*.whl
    mkdir -p "$links"
    ln -sf "$environment/bin/warpgauge" "$links/warpgauge"
    echo "$links" >>"$GITHUB_PATH"
}

is_true() {
    [[ $2 == true || $2 == false ]] || fail "The input $1 must be true or false."
    [[ $2 == true ]]
}

is_from_outside() {
    [[ $GITHUB_EVENT_NAME == pull_request ]] &&
        [[ ${EVENT_HEAD_REPOSITORY:-} != "$GITHUB_REPOSITORY" ||
            ${GITHUB_ACTOR:-} == 'dependabot[bot]' ]]
}

# What it prints, such as a commit's subject, must not be taken for a command to the runner.
warpgauge_quoted() {
    local token status=0
    token=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
    echo "::stop-commands::$token"
    env -u GITHUB_OUTPUT -u GITHUB_ENV -u GITHUB_PATH -u GITHUB_STEP_SUMMARY \
        warpgauge "$@" 2>&1 || status=$?
    printf '\n::%s::\n' "$token"
    return "$status"
}

# GitHub drops a summary of over 1 MiB.
show_summary() {
    local most=1000000
    [[ -f $1 ]] || return 0
    head --bytes "$most" "$1" >>"$GITHUB_STEP_SUMMARY"
    (($(stat --format %s "$1") <= most)) ||
        printf '\n\nThe rest is in the report.\n' >>"$GITHUB_STEP_SUMMARY"
}

# conclude STATUS
conclude() {
    case $1 in
    0) output verdict fine ;;
    1)
        output verdict regression
        echo "::error title=Warpgauge::A benchmark regressed; the job's summary says why." \
            "If that is intended, run 'warpgauge bench accept REASON' and commit what it writes."
        exit 1
        ;;
    4)
        output verdict none
        echo "::warning title=Warpgauge::There is no verdict; the log says why."
        ! is_true fail-without-verdict "$INPUT_FAIL_WITHOUT_VERDICT" || exit 4
        ;;
    *)
        output verdict error
        fail "warpgauge ended with status $1; the log says why."
        ;;
    esac
}

measure() {
    local places=("--suite=$INPUT_SUITE" ${INPUT_STORE:+"--store=$INPUT_STORE"}) options=() word
    local report base=$INPUT_BASE pull='' is_read_only=false status=0
    [[ $(git -C "$(dirname -- "$INPUT_SUITE")" rev-parse --is-shallow-repository) == false ]] ||
        fail "Finding the baseline needs the history: run actions/checkout with fetch-depth: 0."
    while read -r word; do
        options+=(${word:+"$word"})
    done <<<"$INPUT_OPTIONS"
    if is_true read-only "$INPUT_READ_ONLY" || is_from_outside; then
        is_read_only=true
        options+=(--read-only)
    fi
    local bench=(warpgauge_quoted bench "${places[@]}" "${options[@]}")
    report=$(mktemp -d "$RUNNER_TEMP/warpgauge-report-XXXXXX")
    output report "$report"

    if [[ $GITHUB_EVENT_NAME == pull_request ]]; then
        pull=$EVENT_PULL base=${base:-origin/$GITHUB_BASE_REF}
    elif [[ $GITHUB_EVENT_NAME == merge_group ]]; then
        pull=queue base=${base:-origin/${EVENT_QUEUE_BASE#refs/heads/}}
    elif [[ ${GITHUB_REF_TYPE:-} != tag && ${EVENT_BEFORE:-} =~ ^[0-9a-f]+$ ]] &&
        git merge-base --is-ancestor "$EVENT_BEFORE" HEAD 2>/dev/null; then
        # Each commit of a push is stored, failed or not, and the push is judged as a whole.
        $is_read_only || "${bench[@]}" "$EVENT_BEFORE..HEAD" || true
        base=${base:-$EVENT_BEFORE}
    fi
    if [[ ${GITHUB_REF_TYPE:-} == tag && -z $base ]]; then
        "${bench[@]}" -- "$GITHUB_REF_NAME" || status=$?
    else
        "${bench[@]}" ${pull:+"--pull=$pull"} "--output=$report" -- check ${base:+"$base"} ||
            status=$?
    fi
    show_summary "$report/summary.md"

    if [[ -n $INPUT_SITE && -z $pull && $status != 2 ]]; then
        [[ $INPUT_SITE == store ]] || places+=("--output=$INPUT_SITE")
        [[ $INPUT_SITE == store && $is_read_only == true ]] ||
            warpgauge_quoted publish "${places[@]}" || status=2
    fi
    conclude "$status"
}

refuse_privileged_events
case ${1:-} in
prepare | install | measure) "$1" ;;
*) fail "Usage: action.sh prepare|install|measure" ;;
esac
