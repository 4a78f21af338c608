name: ci-sweeper
version: 0.1.0
description: Diagnose and fix failed GitHub Actions runs, with recut
license: MIT OR Apache-2.0
