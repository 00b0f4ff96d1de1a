# The tests on Linux, macOS and Windows. This workflow has not been run yet.
# Tests that need the public data or a program that is missing are skipped; .ci/run skips none.
name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      OMP_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install Mosquitto on Linux
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -qq mosquitto
      - name: Install Mosquitto on macOS
        if: runner.os == 'macOS'
        run: brew install mosquitto
      - name: Install Mosquitto on Windows
        if: runner.os == 'Windows'
        run: choco install --no-progress mosquitto
      - run: uv run pytest
