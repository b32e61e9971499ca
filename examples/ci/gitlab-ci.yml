# .gitlab-ci.yml: judges each merge request, and shows the default branch's history on GitLab Pages.
# For a bucket, set its credentials as protected variables, which merge requests do not get.
.warpgauge:
  image: python:3.12-bookworm # or one that has what the suite's build needs, such as nvcc
  variables:
    GIT_DEPTH: 0
    PIP_CACHE_DIR: $CI_PROJECT_DIR/.warpgauge/pip
  before_script:
    - apt-get update
    - pip install 'git+https://github.com/OWNER/warpgauge@v0.2.0'
  cache:
    key: warpgauge
    paths: [.warpgauge/store, .warpgauge/pip]
    unprotect: false # merge requests never see, or change, the default branch's
    when: always

performance:
  extends: .warpgauge
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - warpgauge bench check "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
        --pull "$CI_MERGE_REQUEST_IID" --read-only --output performance
  artifacts:
    when: always
    expose_as: Performance report
    paths: [performance/]

pages:
  extends: .warpgauge
  resource_group: warpgauge
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # Every commit of the push. Status 4 says that one failed, which is stored and shown.
    - commits=HEAD
    - if git merge-base --is-ancestor "$CI_COMMIT_BEFORE_SHA" HEAD 2>/dev/null;
      then commits=$CI_COMMIT_BEFORE_SHA..HEAD; fi
    - warpgauge bench "$commits" || test $? = 4
    - warpgauge publish --branch HEAD --url "$CI_PAGES_URL" --output public
  artifacts:
    paths: [public]
