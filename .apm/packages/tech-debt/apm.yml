name: tech-debt
version: 0.1.0
description: Report technical debt, with recut
license: MIT OR Apache-2.0
