name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # As root, .ci/run installs Chromium itself, and can hide folders from the package tests.
    container:
      image: buildpack-deps:bookworm
      options: --cap-add=SYS_ADMIN --security-opt=apparmor=unconfined --init
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
