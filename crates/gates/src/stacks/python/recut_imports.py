"""A coverage.py plugin that files the lines run by an import under a context of their own."""

from __future__ import annotations

import os
from importlib.machinery import SourceFileLoader
from types import ModuleType

import coverage


def coverage_init(_registry: object, options: dict[str, str]) -> None:
    execute = SourceFileLoader.exec_module
    depth = 0

    def exec_module(self: SourceFileLoader, module: ModuleType) -> None:
        nonlocal depth
        measurer = coverage.Coverage.current()
        is_own = os.path.realpath(self.path).startswith(options["root"])
        if measurer is None or not is_own or "site-packages" in self.path:
            return execute(self, module)
        depth += 1
        if depth == 1:
            measurer.switch_context("import")
        try:
            return execute(self, module)
        finally:
            depth -= 1
            if depth == 0:
                measurer.switch_context("")

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
