# Builds all packages for x86-64 and Arm, and attaches them to a draft release. It publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # Its glibc is 2.28, so the wheel is for manylinux_2_28.
    container: almalinux:8
    env:
      BASH_ENV: /opt/rh/gcc-toolset-13/enable
      JAVA_HOME: /usr/lib/jvm/java-17
      PYTHON: python3.11
    defaults:
      run:
        shell: bash
    steps:
      - name: Install the tools
        run: |
          dnf --assumeyes module enable maven:3.8
          dnf --assumeyes install gcc-toolset-13-gcc-c++ git java-17-openjdk-devel make maven-openjdk17 python3.11-pip
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make dist
      - name: Run the demo from the wheel
        run: |
          python3.11 -m venv /tmp/clean && /tmp/clean/bin/pip install dist/*.whl
          cd /tmp && clean/bin/winnow demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Give each jar the native library of both processors
        run: |
          mv built/ubuntu-24.04 dist
          mv built/ubuntu-24.04-arm/*.whl built/ubuntu-24.04-arm/*.duckdb_extension.gz dist
          unzip -qo 'built/ubuntu-24.04-arm/*.jar' 'winnow/spark/Linux-aarch64/*' -d arm
          for jar in dist/*.jar; do jar --update --file "$jar" -C arm .; done
      - name: Fill in the descriptor for DuckDB's community extensions
        run: envsubst < .github/description.yml > dist/description.yml
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
