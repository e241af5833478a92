# This workflow has never been run: the project has had no Mac. Expect tests that assume Linux.
name: macOS
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  quick:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Run the demo with the system's own bash
        run: /bin/bash scripts/setup && /bin/bash scripts/demo
      - name: Check that Seatbelt is the sandbox, since its tests skip where it is missing
        run: .venv/bin/python -c "from fairtrial.sandbox import open_sandbox; open_sandbox('seatbelt')"
      - name: Install the toolchains that the runner lacks
        run: brew install elixir go ripgrep
      - name: Test the walls
        run: ./scripts/test --quick tests/sandbox/test_walls.py
      - name: Run the quick tests
        if: ${{ !cancelled() }}
        run: ./scripts/test --quick
