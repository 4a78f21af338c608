#!/usr/bin/env python3
"""Plants copies of a project's own code in a scratch copy of it, and counts those that recut finds.

A copy is a whole function, or its body under another header. It is exact, reformatted, renamed or
has other literals. It counts as found if exactly one hint pairs it with its original, and that
hint covers most of both. The exit status is 1 if too few are found.
"""

from __future__ import annotations

import argparse
import ast
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Hint = dict[str, Any]

MIN_LINES = 8
MIN_COVER = 0.8
GOAL = 0.98

# Functions are found by pattern and indentation, so that the sample owes nothing to the code under test.
SCRIPT = r"^(?:export )?(?:async )?function\*? (\w+).*\{$"
HEADERS = {
    ".py": r"^ *(?:async )?def (\w+)\(.*:$",
    ".ts": SCRIPT,
    ".js": SCRIPT,
    ".go": r"^func (?:\([^)]*\) )?(\w+).*\{$",
    ".rs": r"^ *(?:pub(?:\(\w+\))? )?fn (\w+).*\{$",
}
WRAPPERS = {
    ".py": "def planted(first, second, *, third):",
    ".ts": "function planted(first: number, second: string) {",
    ".js": "function planted(first, second) {",
    ".go": "func planted(first int, second string) {",
    ".rs": "fn planted(first: u8, second: &str) {",
}
BINDERS = {
    ".py": r"^ *([a-z_]\w*) = |\bfor ([a-z_]\w*) in\b",
    ".ts": r"\b(?:const|let|var) (\w+)",
    ".js": r"\b(?:const|let|var) (\w+)",
    ".go": r"\b([a-z]\w*) :=",
    ".rs": r"\blet (?:mut )?([a-z]\w*) [=:]",
}
STRING = r"\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'"
TOKENS = {
    ".py": rf"#.*|\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|{STRING}",
    ".rs": r"//.*|/\*[\s\S]*?\*/|r#\"[\s\S]*?\"#|r\"[^\"]*\"|\"(?:\\[\s\S]|[^\"\\])*\"|'(?:\\.[^']*|[^'\\])'",
}
OTHER_TOKENS = rf"//.*|/\*[\s\S]*?\*/|`[^`]*`|{STRING}|(?<=[(=,] )/\S+/|(?<=\()/\S+/"


@dataclass(frozen=True)
class Function:
    file: Path
    first_line: int
    name: str
    text: str

    @property
    def suffix(self) -> str:
        return self.file.suffix


@dataclass(frozen=True)
class Plant:
    original: Function
    kind: str
    file: Path
    is_whole: bool


def tokens(text: str, suffix: str) -> list[str]:
    """The text in pieces that join to it again."""
    return re.findall(TOKENS.get(suffix, OTHER_TOKENS) + r"|\w+|\s+|.", text)


def code_lines(text: str, suffix: str) -> set[int]:
    """The 0-based numbers of the lines on which a token starts, docstrings aside."""
    prose = ("#", '"""', "'''") if suffix == ".py" else ("//", "/*")
    lines, line = set(), 0
    for token in tokens(text, suffix):
        if not (token.isspace() or token.startswith(prose)):
            lines.add(line)
        line += token.count("\n")
    return lines


def functions(root: Path, file: Path) -> Iterator[Function]:
    """Those that no other holds, with a body of enough lines and no text that runs over several."""
    lines = (root / file).read_text(errors="replace").splitlines()
    end = 0
    for start, line in enumerate(lines):
        header = re.match(HEADERS[file.suffix], line)
        if start < end or not header:
            continue
        deeper = " " * (len(line) - len(line.lstrip()) + 1)
        end = start + 1
        while end < len(lines) and (
            not lines[end].strip() or lines[end].startswith((deeper, "\t"))
        ):
            end += 1
        closer = lines[end].strip() if end < len(lines) else ""
        is_python = file.suffix == ".py"
        text = (
            textwrap.dedent("\n".join(lines[start : end + (not is_python)])).rstrip()
            + "\n"
        )
        is_complete = compiles(text) if is_python else closer == "}"
        if is_complete and len(code_lines(text, file.suffix)) >= MIN_LINES + 2:
            yield Function(file, start + 1, header[1], text)


def compiles(python: str) -> bool:
    try:
        compile(python, "sample", "exec", flags=ast.PyCF_ONLY_AST)
    except SyntaxError:
        return False
    return True


def reformatted(function: Function) -> str:
    """With comments, blank lines, other spacing, and argument lists broken over lines."""
    note = "# note" if function.suffix == ".py" else "// note"
    pieces, depth = [], 0
    for token in tokens(function.text, function.suffix):
        depth += (token == "(") - (token == ")")
        if token == "," and depth > 0:
            token = f",  {note}\n        "
        elif token.isspace() and "\n" in token:
            token = f"\n\n{note}{token.replace('    ', '  ')}"
        elif token == " ":
            token = "  "
        pieces.append(token)
    return "".join(pieces)


def renamed(function: Function) -> str:
    """With each local renamed. Members, keys and keyword arguments keep their names."""
    found = re.finditer(BINDERS[function.suffix], function.text, re.MULTILINE)
    names = {name for match in found for name in match.groups() if name} - {"_"}
    pieces = tokens(function.text, function.suffix)
    solid = [
        at
        for at, it in enumerate(pieces)
        if not it.isspace() and not it.startswith(("//", "#"))
    ]
    brackets, result = [""], list(pieces)
    for before, at, after in zip(solid, solid[1:], [*solid[2:], -1], strict=False):
        word, previous, following = pieces[at], pieces[before], pieces[after]
        if word in ("(", "[", "{"):
            brackets.append(word)
        elif word in (")", "]", "}") and brackets[-1]:
            brackets.pop()
        is_member = (
            previous in (".", ":")
            and before == at - 1
            and (pieces[before - 1] == ":") == (previous == ":")
        )
        if word not in names or (is_member and pieces[before - 1] != "."):
            continue
        starts_element = previous in ("(", "{", ",")
        if function.suffix == ".py":
            is_key = (
                brackets[-1] == "("
                and starts_element
                and following == "="
                and pieces[after + 1] != "="
            )
            is_key &= at > pieces.index(")")
        else:
            is_key = (
                brackets[-1] == "{"
                and starts_element
                and following == ":"
                and pieces[after + 1] != "="
            )
        is_shorthand = (
            brackets[-1] == "{" and starts_element and following in (",", "}")
        )
        if is_shorthand and function.suffix not in (".py", ".go"):
            result[at] = f"{word}: {word}_again"
        elif not is_key:
            result[at] = f"{word}_again"
    return "".join(result)


def with_other_literals(function: Function) -> str:
    pieces = tokens(function.text, function.suffix)
    for at, token in enumerate(pieces):
        if token.isdigit() and pieces[at - 1] != ".":
            pieces[at] = str(int(token) + 7)
        elif re.fullmatch(r'"[^"]*"', token):
            pieces[at] = f'"other {at}"'
        elif re.fullmatch(r"'[^']{2,}'", token):
            pieces[at] = f"'other {at}'"
    return "".join(pieces)


KINDS: dict[str, Callable[[Function], str]] = {
    "exact": lambda function: function.text,
    "reformatted": reformatted,
    "renamed": renamed,
    "literals": with_other_literals,
}


def plant(root: Path, function: Function, number: int) -> Plant:
    kind = list(KINDS)[number % len(KINDS)]
    is_whole = number // len(KINDS) % 2 == 0
    header, body = function.text.split("\n", 1)
    if is_whole:
        header = re.sub(
            rf"\b{function.name}\b(?=[(<\[])", f"{function.name}_copy", header, count=1
        )
    else:
        header = WRAPPERS[function.suffix]
    copy = Function(function.file, 1, function.name, f"{header}\n{body}")
    file = function.file.with_name(f"planted_{number}{function.suffix}")
    (root / file).write_text(KINDS[kind](copy))
    return Plant(function, kind, file, is_whole)


def body_lines(text: str, suffix: str, first_line: int) -> list[int]:
    """The numbers of the lines of code between a function's header and its closing brace."""
    brackets = header_lines = 0
    for token in tokens(text, suffix):
        brackets += (token == "(") - (token == ")")
        if "\n" in token and not brackets:
            break
        header_lines += token.count("\n")
    body = sorted(
        first_line + it for it in code_lines(text, suffix) if it > header_lines
    )
    return body if suffix == ".py" else body[:-1]


def cover(hint: Hint, file: Path, lines: list[int]) -> float:
    """The share of the lines that the hint's locations hold."""
    places = [at for at in hint["locations"] if at["file"] == file.as_posix()]
    held = [
        it
        for it in lines
        if any(at["start_line"] <= it <= at["end_line"] for at in places)
    ]
    return len(held) / len(lines)


def outcome(root: Path, planted: Plant, hints: list[Hint]) -> str:
    original = planted.original
    copied = body_lines((root / planted.file).read_text(), original.suffix, 1)
    own = body_lines(original.text, original.suffix, original.first_line)
    covers = [
        min(cover(it, planted.file, copied), cover(it, original.file, own))
        for it in hints
    ]
    pairing = [share for share in covers if share > 0]
    if len(pairing) != 1:
        return "several hints" if pairing else "missed"
    return "found" if pairing[0] >= MIN_COVER else "in part"


def detect(recut: str, root: Path) -> list[Hint]:
    command = [recut, "-C", str(root), "detect", "--limit", "0", "--json"]
    reply = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [hint for hint in reply["hints"] if hint["kind"] == "duplication_block"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument(
        "--sources", default="**/*", help="a glob of the files to copy from"
    )
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--recut", default=os.environ.get("RECUT", "recut"))
    parser.add_argument(
        "--keep", type=Path, help="plant in this new folder, and leave it"
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch, "project")
        unwanted = shutil.ignore_patterns(".git", "node_modules", "target")
        shutil.copytree(options.project, root, symlinks=True, ignore=unwanted)
        files = sorted(
            it
            for it in root.glob(options.sources)
            if it.suffix in HEADERS and it.is_file()
        )
        pool = [it for file in files for it in functions(root, file.relative_to(root))]
        if not pool:
            sys.exit(
                f"{options.sources} matches no function in {', '.join(HEADERS)} files"
            )
        sample = random.Random(options.seed).sample(pool, min(options.count, len(pool)))
        plants = [
            plant(root, function, number) for number, function in enumerate(sample)
        ]
        hints = detect(options.recut, root)
        outcomes = [outcome(root, planted, hints) for planted in plants]

    for planted, result in zip(plants, outcomes, strict=True):
        if result != "found":
            shape = "function" if planted.is_whole else "body"
            origin = f"{planted.original.file}:{planted.original.first_line}"
            print(f"{result}: {planted.file}, {planted.kind} {shape} of {origin}")
    tally = Counter(outcomes)
    print(
        f"{len(plants)} planted: "
        + ", ".join(f"{n} {name}" for name, n in tally.most_common())
    )
    return int(tally["found"] < GOAL * len(plants))


if __name__ == "__main__":
    sys.exit(main())
