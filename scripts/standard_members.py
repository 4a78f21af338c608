#!/usr/bin/env python3
"""Lists the names that can be called on something in a language's standard library.

scripts/tools scripts/standard_members.py python >crates/languages/src/python/members.txt
scripts/tools scripts/standard_members.py typescript .tools/npm/node_modules \
    >crates/languages/src/typescript/members.txt
"""

from __future__ import annotations

import contextlib
import importlib
import pkgutil
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path

# Importing these runs a program, or they are no library.
NOT_IMPORTED = {"__main__", "antigravity", "idlelib", "test", "tests", "this"}
NOT_IMPORTED |= {"turtledemo"}


def modules(name: str) -> Iterator[object]:
    if NOT_IMPORTED & set(name.split(".")):
        return
    with contextlib.suppress(ImportError, AssertionError):
        module = importlib.import_module(name)
        yield module
        for inner in pkgutil.iter_modules(getattr(module, "__path__", [])):
            yield from modules(f"{name}.{inner.name}")


def of_python() -> Iterator[str]:
    warnings.simplefilter("ignore")
    owners = [it for name in sys.stdlib_module_names for it in modules(name)]
    classes: set[type] = {object}
    waiting: list[type] = [object]
    while waiting:
        subclasses: list[type] = type.__subclasses__(waiting.pop())
        waiting.extend(set(subclasses) - classes)
        classes.update(subclasses)
    for owner in [*owners, *classes]:
        yield from (name for name, value in vars(owner).items() if callable(value))
    for one in classes:
        wrapped = (classmethod, staticmethod)
        yield from (name for name, it in vars(one).items() if isinstance(it, wrapped))


def of_typescript(packages: Path) -> Iterator[str]:
    member = re.compile(
        r"^[ \t]*(?:(?:declare|export|function|static|var) )*(\w+)\??(?:[<(]|: .*=>)",
        re.MULTILINE,
    )
    for path in [*packages.rglob("lib.*.d.ts"), *packages.rglob("@types/node/**/*.ts")]:
        yield from member.findall(path.read_text())


def main() -> None:
    is_python = sys.argv[1] == "python"
    names = of_python() if is_python else of_typescript(Path(sys.argv[2]))
    words = {it for it in names if isinstance(it, str) and it.isidentifier()}
    print(textwrap.fill(" ".join(sorted(words)), 99, break_long_words=False))


if __name__ == "__main__":
    main()
