# Opens at most one verified refactoring at a time. Copy it to .github/workflows/.
name: Refactoring loop

on:
  schedule:
    - cron: "17 3 * * 1-5"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: recut-loop

jobs:
  loop:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The cursor is an older commit.
          persist-credentials: false # Gates and agents can read git's settings.
      # Set the variable to the address of a git repository that holds recut.
      - run: cargo install --locked --git "$SOURCE" recut
        env:
          SOURCE: ${{ vars.RECUT_SOURCE }}
      # Install the toolchains that the tests of the project need here.
      - run: recut loop
        env:
          # Give it a token of its own if its pull requests are to start your other workflows.
          GH_TOKEN: ${{ secrets.RECUT_TOKEN || github.token }}
