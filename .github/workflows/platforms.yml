name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, platform: osx-64 } # Apple Silicon, under Rosetta
          - { os: macos-15-intel, platform: osx-64 }
          - { os: windows-2025, platform: win-64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: python -m pip install -e ".[test]"
      - name: Install Rosetta if it is missing
        if: runner.os == 'macOS' && runner.arch == 'ARM64'
        run: arch -x86_64 /usr/bin/true || sudo softwareupdate --install-rosetta --agree-to-license
      - name: Make a lock if the platform has none
        run: test -f "rfbridge/engine/locks/$PLATFORM.toml" || python -m validation.lock_engine "$PLATFORM"
      - name: Keep the lock, to be committed once the tests pass with it
        uses: actions/upload-artifact@v5
        with:
          name: lock-${{ matrix.os }}
          path: rfbridge/engine/locks/${{ matrix.platform }}.toml
      - run: rfbridge doctor
      - run: python -m pytest -n 2

  container:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: docker build --platform linux/amd64 -t rfbridge .
      - run: docker run --rm --network none --user "$(id -u):$(id -g)" -v "$RUNNER_TEMP:/data" rfbridge demo
