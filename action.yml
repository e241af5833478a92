name: fairtrial
description: Test the skills and prompts that a pull request changes against their old selves.

inputs:
  suite:
    description: The suite file.
    default: fairtrial.yaml
  gate:
    description: The gate, as options of `fairtrial run`.
    default: --require no-harm
  args:
    description: More options of `fairtrial run`. Quotes group words, and nothing is expanded.
    default: ""
  since:
    description: The revision to compare with. By default a pull request's base, and on a push none.
    default: ""
  agents:
    description: The npm packages of the agent programs. Pin them, as an upgrade makes attempts anew.
    default: "@anthropic-ai/claude-code@2.1.358"
  name:
    description: Names the cache and the artifact. Give each use in one workflow its own.
    default: fairtrial

outputs:
  status:
    description: The exit status of `fairtrial run`.
    value: ${{ steps.trial.outputs.status }}
  reports:
    description: The folder with report.md and report.html, if the run came to a report.
    value: ${{ steps.plan.outputs.reports }}

# Values reach a script only through `env`, so that none is read as code.
runs:
  using: composite
  steps:
    - name: Find the store and the old revision
      id: plan
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        SINCE: ${{ inputs.since }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: |
        refuse() { echo "::error title=fairtrial::$1"; echo "fairtrial did not run. $1" >>"$GITHUB_STEP_SUMMARY"; exit 2; }
        [[ $RUNNER_OS == Linux ]] || refuse "The sandbox needs a Linux runner, such as ubuntu-24.04."
        [[ $GITHUB_EVENT_NAME != pull_request_target ]] ||
          refuse "On pull_request_target it would test the base, or hand your keys to a fork. Use pull_request."
        [[ -f $SUITE && $SUITE$SINCE != *$'\n'* ]] ||
          refuse "The input 'suite' names no file, or 'since' has a line break. Does actions/checkout come first?"
        folder=$(dirname -- "$SUITE")
        git() { command git -C "$folder" "$@"; }

        if [[ -z $SINCE && -n $BASE ]]; then
          if [[ $(git rev-parse HEAD) != "$GITHUB_SHA" ]]; then
            # The branch itself is checked out. What the base gained since they parted is not its edit.
            BASE=$(git merge-base "$BASE" HEAD) ||
              refuse "The clone lacks the commit where this branch began. Give actions/checkout 'fetch-depth: 0'."
          elif [[ $GITHUB_EVENT_NAME == pull_request ]]; then
            # The event's base can be older than the one that GitHub merged the branch into.
            BASE=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
          fi
          git cat-file -e "$BASE^{commit}" 2>/dev/null ||
            GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --depth=1 origin "$BASE" ||
            refuse "The base could not be fetched. Give actions/checkout 'fetch-depth: 0'."
          SINCE=$(git rev-parse --short=12 "$BASE")
        fi
        {
          echo "since=$SINCE"
          # With its write-ahead log, which holds the last attempts of a cancelled job.
          echo "store=$(realpath -- "$folder")/.fairtrial/store.db*"
          echo "reports=$(mktemp -d "$RUNNER_TEMP/fairtrial-reports.XXXXXX")"
        } >>"$GITHUB_OUTPUT"

    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install bubblewrap, where the runner allows it
      id: sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: |
        # Without it fairtrial takes Landlock, or refuses to run. It never runs unconfined.
        trap 'echo "::notice::bubblewrap could not be set up, so jobs will run under Landlock"; exit 0' ERR
        as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }
        if ! command -v bwrap >/dev/null; then
          as_root apt-get update -qq
          as_root apt-get install -y -qq bubblewrap
        fi
        # Ubuntu 24.04 gives user namespaces only to programs with a profile that allows them.
        if ! bwrap --unshare-all --ro-bind / / true 2>/dev/null && command -v apparmor_parser >/dev/null; then
          echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |
            as_root apparmor_parser --replace
        fi

    - name: Install fairtrial and the agents
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        AGENTS: ${{ inputs.agents }}
      run: |
        own=$RUNNER_TEMP/fairtrial
        "$PYTHON" -m venv "$own/venv"
        cd "$GITHUB_ACTION_PATH"
        "$own/venv/bin/pip" install --quiet -c constraints.txt uv
        "$own/venv/bin/uv" pip install --quiet --python "$own/venv/bin/python" -c constraints.txt .
        # Only the command goes on PATH, so `python` stays the job's own.
        mkdir -p "$own/bin"
        ln -sf "$own/venv/bin/fairtrial" "$own/bin/"
        echo "$own/bin" >>"$GITHUB_PATH"
        xargs --no-run-if-empty npm install --global --prefix "$own" -- <<<"$AGENTS"

    # GitHub takes the newest entry of this pull request, or else of its base or the default branch.
    - uses: actions/cache/restore@v6
      id: restore
      with:
        path: ${{ steps.plan.outputs.store }}
        key: ${{ inputs.name }}/store/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}/store/

    - name: Run the trial
      id: trial
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        GATE: ${{ inputs.gate }}
        ARGS: ${{ inputs.args }}
        SINCE: ${{ steps.plan.outputs.since }}
        REPORTS: ${{ steps.plan.outputs.reports }}
      run: |
        trial() {
          printf '%s\n' "$GATE" "$ARGS" | xargs --no-run-if-empty printf '%s\0' >"$REPORTS/words" || return 2
          mapfile -d '' words <"$REPORTS/words"
          fairtrial run "${words[@]}" ${SINCE:+"--since=$SINCE"} --name "ci-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" \
            --output "$REPORTS/report.md" -- "$SUITE"
        }
        # A message may quote a model, whose text must not be read as a command to the runner.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
        echo "::stop-commands::$pause"
        status=0
        trial 2>&1 | tee "$REPORTS/log.txt" || status=$?
        echo "::$pause::"
        echo "status=$status" >>"$GITHUB_OUTPUT"
        exit "$status"

    # What was paid for is kept when the gate fails or the job is cancelled, too.
    - uses: actions/cache/save@v6
      if: ${{ always() && steps.restore.outcome == 'success' }}
      with:
        path: ${{ steps.plan.outputs.store }}
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - name: Write the summary
      id: summary
      if: ${{ !cancelled() && steps.trial.outputs.status != '' }}
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        STATUS: ${{ steps.trial.outputs.status }}
        REPORTS: ${{ steps.plan.outputs.reports }}
        FORK: ${{ github.event.pull_request.head.repo.full_name != github.event.pull_request.base.repo.full_name }}
      run: |
        # GitHub drops a summary of over 1 MiB. This is at most 40 lines of 1,000 bytes, and a report of 65,000.
        quoted() { tr -d '\r' | tail -n 40 | cut -b 1-1000 | iconv -c -f UTF-8 -t UTF-8 | sed 's/^/    /' || true; echo; }
        {
          if [[ $STATUS != 0 ]]; then
            printf '## fairtrial failed\n\n'
            { grep -a '^FAILED: ' "$REPORTS/log.txt" || cat "$REPORTS/log.txt"; } | quoted
            if [[ $FORK == true ]]; then
              echo "A pull request from a fork gets no secrets, so no hosted model can be asked."
              printf 'To measure it, read the change and push it to a branch of this repository.\n\n'
            fi
          fi
          if [[ -s $REPORTS/report.md ]]; then
            cat "$REPORTS/report.md"
          elif [[ $STATUS == 0 ]]; then
            quoted <"$REPORTS/log.txt"
          fi
        } >>"$GITHUB_STEP_SUMMARY"
        if [[ -s $REPORTS/report.md ]]; then
          # By name, as the store also holds the runs of other jobs.
          fairtrial report --run "ci-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" --output "$REPORTS/report.html" -- "$SUITE"
        fi

    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
      with:
        name: ${{ inputs.name }}-report-${{ github.run_attempt }}
        path: ${{ steps.plan.outputs.reports }}/report.*
        if-no-files-found: ignore
