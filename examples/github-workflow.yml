# Fails a pull request unless the skill beats its baseline. Copy it to .github/workflows/.
# It expects a fairtrial.yaml at the top of your repository, the secret ANTHROPIC_API_KEY, and the
# variable FAIRTRIAL_SOURCE: what pip installs fairtrial from, such as git+URL@COMMIT.
# Set `limits: {max_cost: ...}` in the suite to cap what one job can spend.
name: Skill lift

on:
  pull_request:
    paths: ["skills/**", "tasks/**", "fairtrial.yaml"]

permissions:
  contents: read

jobs:
  lift:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      # By name, so that a run that never began cannot be reported as an older one in the cache.
      RUN: ci-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' \
            | sudo tee /etc/apparmor.d/bwrap
          sudo apparmor_parser -r /etc/apparmor.d/bwrap

      - name: Install fairtrial and the agent
        env:
          SOURCE: ${{ vars.FAIRTRIAL_SOURCE }}
        run: |
          pip install "${SOURCE:?set the repository variable FAIRTRIAL_SOURCE}"
          # Pin a version: after an upgrade, stored attempts are made anew.
          npm install -g @anthropic-ai/claude-code

      # With the store, a later push pays only for the arms that it changed.
      - uses: actions/cache/restore@v4
        with:
          path: .fairtrial
          key: fairtrial-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fairtrial-

      - name: Test the checks
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # for a judge, if the suite has one
        run: fairtrial audit --no-mutants

      # `--require no-harm` fails only a skill that is shown to hurt.
      - name: Gate on the lift
        id: trial
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: fairtrial run --name "$RUN" --require helps

      - name: Write the reports
        if: ${{ !cancelled() && steps.trial.outcome != 'skipped' }}
        run: |
          fairtrial report --run "$RUN" --format markdown >> "$GITHUB_STEP_SUMMARY"
          fairtrial report --run "$RUN" --output report.html

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.trial.outcome != 'skipped' }}
        with:
          name: fairtrial-report
          path: report.html

      # Paid attempts are kept when the gate fails, too.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .fairtrial
          key: fairtrial-${{ github.run_id }}-${{ github.run_attempt }}
