name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/run --all

  # What differs on macOS: syncs, locks, processes, and a lab with no mount namespace. The other tests need GNU's programs.
  macos:
    runs-on: macos-15
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno install --frozen
      - run: deno task demo
      - run: >-
          deno test -A --no-check --parallel
          tests/system
          tests/ship/installed_test.ts
          tests/agents/stopping_test.ts
          tests/record/writing_test.ts
          tests/record/released
          tests/record/durability/sync_test.ts
          tests/record/durability/processes.ts
