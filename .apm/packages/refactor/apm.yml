name: refactor
version: 0.1.0
description: Change the structure of code without changing what it does, with recut
license: MIT OR Apache-2.0
dependencies:
  mcp:
    - name: recut
      registry: false
      transport: stdio
      command: recut
      args: [mcp]
      env:
        RECUT_ALLOW_SOURCE_EDITS: "1"
