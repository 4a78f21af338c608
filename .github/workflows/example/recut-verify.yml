# Holds a pull request with the label "refactor" to its word. Copy it to .github/workflows/.
name: Verify a refactoring

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

jobs:
  verify:
    if: contains(github.event.pull_request.labels.*.name, 'refactor')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Set the variable to the address of a git repository that holds recut.
      - run: cargo install --locked --git "$SOURCE" recut
        env:
          SOURCE: ${{ vars.RECUT_SOURCE }}
      # Install the toolchains that the tests of the project need here.
      - run: recut verify --base "origin/$GITHUB_BASE_REF"
