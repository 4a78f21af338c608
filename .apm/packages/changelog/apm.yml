name: changelog
version: 0.1.0
description: Write changelog entries from commits, with recut
license: MIT OR Apache-2.0
