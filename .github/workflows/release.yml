name: Release

# Run by hand, it builds and tests but publishes nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  DENO_VERSION: 2.9.6

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - name: The tag names the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: deno install --frozen
      - run: deno task check
      - run: deno task compile
      - name: Pack the npm package
        working-directory: dist/release
        run: |
          npm pack ../..
          sha256sum -- *.tgz >> SHA256SUMS
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist/release

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ env.DENO_VERSION }}
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: ${{ runner.temp }}/release
      - name: Install the executable
        working-directory: ${{ runner.temp }}
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          (cd release && shasum -a 256 --check SHA256SUMS)
          mkdir alone
          install -m 755 "release/goal-$PLATFORM" alone/goal
          echo "GOAL_UNDER_TEST=$PWD/alone/goal" >> "$GITHUB_ENV"
      - run: deno install --frozen
      - run: deno test -A --no-check tests/ship/installed_test.ts
      - run: deno run -A scripts/demo.ts

  publish:
    needs: test
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: release
      - run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
