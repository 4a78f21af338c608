name: docs-updater
version: 0.1.0
description: Find and mend docs that no longer match the code, with recut
license: MIT OR Apache-2.0
