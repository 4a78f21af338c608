# One independent loop for each repository, or each path of one. Copy it to .github/workflows/.
name: Refactoring fleet

on:
  schedule:
    - cron: "47 3 * * 1-5"
  workflow_dispatch:

permissions: {}

jobs:
  loop:
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        include:
          - { repository: OWNER/SERVICE, path: src }
          - { repository: OWNER/MONOREPO, path: packages/api }
          - { repository: OWNER/MONOREPO, path: packages/web }
    concurrency: recut-${{ matrix.repository }}-${{ matrix.path }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ matrix.repository }}
          token: ${{ secrets.RECUT_TOKEN }} # It writes contents and pull requests in each.
          fetch-depth: 0
          persist-credentials: false
      # Set the variable to the address of a git repository that holds recut.
      - run: cargo install --locked --git "$SOURCE" recut
        env:
          SOURCE: ${{ vars.RECUT_SOURCE }}
      # Install the toolchains that the tests of the project need here.
      - run: recut loop -- "$PART"
        env:
          PART: ${{ matrix.path }}
          GH_TOKEN: ${{ secrets.RECUT_TOKEN }}
