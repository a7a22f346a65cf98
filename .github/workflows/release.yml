# A tag such as v0.1.0 drafts a release with an archive for each platform. A manual run only builds the archives.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, platform: linux-x86_64}
          - {runner: ubuntu-24.04-arm, platform: linux-aarch64}
          - {runner: macos-15, platform: macos-aarch64}
          - {runner: windows-2025, platform: windows-x86_64}
    runs-on: ${{ matrix.runner }}
    env:
      ARCHIVE_NAME: skycensus-${{ matrix.platform }}
      RUSTUP_TOOLCHAIN: "1.100"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --workspace --locked
      - run: .github/gather "$ARCHIVE_NAME"
      - name: Create the archive, extract it, and run the binaries with downloads disabled
        env:
          FORMAT: ${{ runner.os == 'Windows' && 'zip' || 'tar.gz' }}
          PIP_NO_INDEX: "1"
        run: |
          mkdir archives
          python -m "${FORMAT%.gz}file" --create "archives/$ARCHIVE_NAME.$FORMAT" "$ARCHIVE_NAME"
          python -m "${FORMAT%.gz}file" --extract "archives/$ARCHIVE_NAME.$FORMAT" unpacked
          cd "unpacked/$ARCHIVE_NAME"
          ./skycensus estimate --district 01 > /dev/null
          ./skycensus-train --help
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: archives
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum skycensus-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes skycensus-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
