name: loop-refactor
version: 0.1.0
description: Make one unattended, verified refactoring from detect's hints, with recut
license: MIT OR Apache-2.0
