# Both need recut on PATH. They only report; add `args: [--fail]` to stop the commit.
- id: recut-detect
  name: recut (duplicated and oversized code)
  description: Compares the staged files with the whole repository.
  entry: recut detect refactor --scope staged
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
- id: recut-docs
  name: recut (affected docs)
  description: Lists the lines of docs that name what the commit changes.
  entry: recut detect docs-updater --scope staged
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
