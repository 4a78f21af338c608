#!/usr/bin/env python3
"""Runs random refactorings on a project, and lets the project's own check judge each.

Every change is undone before the next, and the project is left as it was found. The exit status is
1 if a change that recut called COMPLETE broke the check.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Reply = dict[str, Any]

# Targets are found by pattern, so that the sample owes nothing to the index under test.
SCRIPT = r"^(?:export )?(?:async )?function\*? (\w+)|^  (?:private |protected |static )*(?!if|for|while|switch)(\w+)\(.*\{$"
FUNCTIONS = {
    ".ts": SCRIPT,
    ".js": SCRIPT,
    ".py": r"^(?:    )?(?:async )?def (?!__)(\w+)",
    ".go": r"^func (?:\([^)]*\) )?(?!init\b|main\b)(\w+)",
    ".rs": r"^(?:    )?(?:pub(?:\(\w+\))? )?(?:const )?fn (\w+)",
    ".sh": r"^(?:function )?(\w+) ?\(\)",
}
TOP_LEVEL = r"^(?:export |pub(?:\(\w+\))? )?(?:async )?(?:function|def|func|fn|class|interface|type|struct|enum) (\w+)"
TESTS = r"_test\.go$|(^|/)tests?/|(^|/)_[a-z]+/|\.(test|spec|d)\.[jt]s$"
NEW_PARAMETER = {
    ".ts": ["--type", "number"],
    ".go": ["--type", "int"],
    ".rs": ["--type", "u8"],
}
SCRIPT_VARIABLE = r"^ *(?:export )?(?:const|let) (\w+)(?:: [^=\n]+)? = "
VARIABLES = {
    ".ts": SCRIPT_VARIABLE,
    ".js": SCRIPT_VARIABLE,
    ".py": r"^ *(\w+)(?:: [^=\n]+)? = ",
    ".go": r"^\t+(\w+) := |^(?:\t*const|\t+var) (\w+)(?: \S+)? = ",
    ".rs": r"^ *(?:pub\S* )?(?:let|const) (\w+)(?:: [^=\n]+)? = ",
    ".sh": r"^ *(?:local |readonly )?(\w+)=",
}
COMMENT = ("//", "/*", "*", "#")


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    neighbours: list[Path]

    def symbols(self, pattern: str) -> Iterator[tuple[str, str]]:
        """Each declaration's id, and the text from its name on."""
        for match in re.finditer(pattern, self.text, re.MULTILINE):
            group = match.lastindex or 0
            line = self.text.count("\n", 0, match.start()) + 1
            yield f"{self.path}#{match[group]}@{line}", self.text[match.start(group) :]

    def functions(self) -> Iterator[tuple[str, str]]:
        return self.symbols(FUNCTIONS[self.path.suffix])

    def sibling(self, stem: str) -> str:
        return str(self.path.with_stem(stem))


Generator = Callable[[Source, random.Random], Iterator[list[str]]]


def renames(source: Source, _: random.Random) -> Iterator[list[str]]:
    for symbol, rest in source.functions():
        name = re.split(r"\W", rest, maxsplit=1)[0]
        if name != "constructor":  # A keyword, not a name.
            yield ["rename", symbol, name + ("_qx" if name.islower() else "Qx")]


def signatures(source: Source, chance: random.Random) -> Iterator[list[str]]:
    for symbol, rest in source.functions():
        listed = re.match(r"\w+\(([^()<>\[\]{}=*?]*)\)", rest)
        names = [p for p in listed[1].split(",") if p.strip()] if listed else []
        count = sum(not re.search(r"\b(self|cls|this)\b", name) for name in names)
        if count >= 2 and chance.random() < 0.5:
            order = [1, 0, *range(2, count)]
            yield ["signature", symbol, "--reorder", ",".join(map(str, order))]
        else:
            typed = NEW_PARAMETER.get(source.path.suffix, [])
            added = ["--add", "qx", "--value", "0", "--index", "0", *typed]
            yield ["signature", symbol, *added]


def inlinings(source: Source, _: random.Random) -> Iterator[list[str]]:
    """Functions that their own file calls."""
    for symbol, rest in source.functions():
        name = re.split(r"\W", rest, maxsplit=1)[0]
        code = [
            line
            for line in source.text.splitlines()
            if not line.strip().startswith(COMMENT)
        ]
        uses = [line for line in code if re.search(rf"\b{name}\(", line)]
        if any(not re.match(FUNCTIONS[source.path.suffix], line) for line in uses):
            yield ["inline", symbol]


def variable_inlinings(source: Source, _: random.Random) -> Iterator[list[str]]:
    for symbol, _rest in source.symbols(VARIABLES[source.path.suffix]):
        yield ["inline", symbol]


def body_at(source: Source, line: int) -> tuple[str, str]:
    """The header of the block around the function on a 1-based line, and the function's body."""
    lines = source.text.splitlines()
    margin = depth(lines[line - 1])
    code = [text for text in lines[: line - 1] if text.strip()[:1].isalpha()]
    holder = next((text for text in reversed(code) if depth(text) < margin), "")
    starts = statements(lines, line - 1)
    body = lines[starts[0] : starts[-1]] if starts else []
    return holder, "\n".join(t for t in body if not t.strip().startswith(COMMENT))


def has_one_body(symbol: str, files: list[Source]) -> bool:
    """Whether inlining means anything: the text shows a call, one body for it, and no recursion."""
    path, name, line = re.split("[#@]", symbol)
    source = next(one for one in files if str(one.path) == path)
    head = source.text.splitlines()[int(line) - 1]
    holder, body = body_at(source, int(line))

    def count(pattern: str, among: list[Source]) -> int:
        return sum(len(re.findall(pattern, one.text, re.MULTILINE)) for one in among)

    if source.path.suffix == ".go":
        receiver = re.match(r"func \((\w+) ", head)
        own = rf"{receiver[1]}\." if receiver else ""
        listed = count(rf"^\t{name}\(", interfaces(files)) > 0
        varies = receiver is not None and (listed or name in ("String", "Error"))
    elif source.path.suffix == ".rs":
        own = r"(?:self\.|Self::)" if holder.startswith("impl") else ""
        # An inner function under `cfg` has a body for each configuration.
        above = source.text.splitlines()[max(int(line) - 4, 0) : int(line)]
        has_twin = "fn " in holder and any("#[cfg(" in text for text in above)
        varies = has_twin or bool(re.search(r"\btrait\b|^impl.* for ", holder))
    else:
        is_method = bool(re.search(r"\b(class|interface)\b", holder)) or (
            source.path.suffix != ".py" and depth(head) > 0
        )
        own = r"(?:self|this|cls)\." if is_method else ""
        method = rf"^ +(?:def |(?:\w+ )*){name}\??(?:<.*>)?\(.*(?:\{{|\): .*;|:|\()$"
        if source.path.suffix == ".py":
            method = rf"^ +(?:async )?def {name}\("
        is_signature = head.endswith((";", "...")) or body.strip() == ""
        is_declared_again = is_method and count(method, files) > 1
        varies = is_signature or is_declared_again or name == "constructor"
    is_recursive = re.search(rf"(?<![\w.:]){own}{name}\(", body)
    return not varies and not is_recursive and is_called(source, int(line), name)


def is_called(source: Source, line: int, name: str) -> bool:
    """Whether the name is called outside its own body: for an inner function, in the outer one."""
    lines = source.text.splitlines()
    own = statements(lines, line - 1)
    first, last = 0, len(lines)
    if re.search(r"\b(def|fn|function) ", body_at(source, line)[0]):
        outer = [n for n, text in enumerate(lines) if text.strip()[:1].isalpha()]
        outer = [n for n in outer if depth(lines[n]) < depth(lines[line - 1])]
        first = max(n for n in outer if n < line)
        last = min((n for n in outer if n >= line), default=last)
    around = lines[first : line - 1] + lines[own[-1] if own else line : last]
    return any(
        re.search(rf"\b{name}\(", text)
        and not text.strip().startswith(COMMENT)
        and not re.search(rf"\b(def|fn|function|func|\)) {name}\(", text)
        for text in around
    )


def interfaces(files: list[Source]) -> list[Source]:
    """The members of Go's interfaces, as sources of their own."""
    pattern = re.compile(r" interface \{\n(.*?)\n\}", re.DOTALL)
    return [replace(one, text="\n".join(pattern.findall(one.text))) for one in files]


def extractions(source: Source, chance: random.Random) -> Iterator[list[str]]:
    """Runs of one to three statements at one depth, told by their indentation."""
    lines = re.sub(
        r'"""(?s:.*?)"""', lambda m: "\n" * m[0].count("\n"), source.text
    ).splitlines()
    snake_case = source.path.suffix in (".py", ".rs", ".sh")
    opener = re.compile(
        r"\s*(?:pub\S* |export |async )*(?:def|fn|func|function)\b|.*(?:=>|\)(?:: .*)?) \{$"
    )
    # What these hold is arms, cases or members, and no statements.
    other = re.compile(r"\b(?:match|switch|select|impl|struct|interface)\b[^{]*\{$")
    for number, line in enumerate(lines):
        head = next((it for it in lines[number:] if it.endswith(("{", ":"))), "")
        if opener.match(line) and not other.search(head):
            starts = statements(lines, number)
            for index, first in enumerate(starts[:-1]):
                last = starts[min(index + chance.randint(1, 3), len(starts) - 1)] - 1
                while not lines[last].strip() or lines[last].strip().startswith(
                    COMMENT
                ):
                    last -= 1
                if last > first:
                    name = "extracted_qx" if snake_case else "extractedQx"
                    yield ["extract", f"{source.path}:{first + 1}-{last + 1}", name]


def depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def statements(lines: list[str], head: int) -> list[int]:
    """Where each statement of the block after line `head` starts, then where the block ends."""
    while head < len(lines) and not lines[head].rstrip().endswith(("{", ":")):
        head += 1
    body = [n for n in range(head + 1, len(lines)) if lines[n].strip()]
    if not body or depth(lines[body[0]]) <= depth(lines[head]):
        return []
    inner = depth(lines[body[0]])
    end = next((n for n in body if depth(lines[n]) < inner), len(lines))
    continues = (
        *COMMENT,
        "}",
        ")",
        "]",
        ".",
        "else",
        "elif",
        "except",
        "finally",
        "case",
    )
    own = [n for n in body if n < end and depth(lines[n]) == inner]
    return [n for n in own if not lines[n].strip().startswith(continues)] + [end]


def symbol_moves(source: Source, _: random.Random) -> Iterator[list[str]]:
    for symbol, _rest in source.symbols(TOP_LEVEL):
        yield ["move", symbol, source.sibling("movedqx")]


def symbol_merges(source: Source, chance: random.Random) -> Iterator[list[str]]:
    for symbol, _rest in source.symbols(TOP_LEVEL):
        if source.neighbours:
            yield ["move", symbol, str(chance.choice(source.neighbours))]


def file_moves(source: Source, _: random.Random) -> Iterator[list[str]]:
    if source.path.stem not in ("__init__", "__main__", "lib", "main", "mod"):
        yield ["move", str(source.path), source.sibling(f"qx{source.path.stem}")]


OPERATIONS: dict[str, Generator] = {
    "rename": renames,
    "signature": signatures,
    "extract": extractions,
    "inline": inlinings,
    "inline-variable": variable_inlinings,
    "move-symbol": symbol_moves,
    "move-symbol-beside": symbol_merges,
    "move-file": file_moves,
}


def sources(project: Path, pattern: str) -> Iterator[Source]:
    found = [path.relative_to(project) for path in sorted(project.glob(pattern))]
    paths = [p for p in found if p.suffix in FUNCTIONS and not re.search(TESTS, str(p))]
    for path in paths:
        text = (project / path).read_text(errors="replace")
        beside = [p for p in paths if p.parent == path.parent and p != path]
        yield Source(path, text.split("#[cfg(test)]\nmod tests")[0], beside)


def recut(options: argparse.Namespace, *arguments: str) -> Reply:
    command = [options.recut, "-C", str(options.project), *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    try:
        return dict(json.loads(done.stdout))
    except ValueError:
        return {"status": "CRASHED", "reason": done.stderr.strip()[-300:]}


def check(options: argparse.Namespace) -> str | None:
    """The end of the check's output if it fails."""
    command = ["timeout", str(options.timeout), "bash", "-c", options.check]
    done = subprocess.run(
        command, cwd=options.project, capture_output=True, input=b"", check=False
    )
    return (
        (done.stdout + done.stderr).decode(errors="replace")[-600:]
        if done.returncode
        else None
    )


def attempt(options: argparse.Namespace, arguments: list[str]) -> tuple[str, str]:
    preview = recut(options, *arguments)
    if preview["status"] != "PREVIEW_OK":
        crashed = preview["status"] in ("CRASHED", "INTERNAL_ERROR")
        return "crashed" if crashed else "refused", preview["reason"]
    grade = "complete" if preview["completeness"] == "COMPLETE" else "partial"
    if options.check is None:
        return grade, ""
    applied = recut(options, "apply", preview["confirmToken"], "--allow-partial")
    if applied["status"] != "APPLIED":
        return "crashed", applied["reason"]
    try:
        failure = check(options)
    finally:
        undone = recut(options, "undo")
        if undone["status"] != "ROLLED_BACK":
            sys.exit(f"could not undo {arguments}: {undone['reason']}")
    return (grade, "") if failure is None else (f"{grade}, broken", failure)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=OPERATIONS)
    parser.add_argument("project", type=Path)
    parser.add_argument(
        "sources", help="a glob of the files to sample, such as 'src/**/*.py'"
    )
    parser.add_argument(
        "--check",
        help="a command that succeeds while the project is sound; without it, previews only",
    )
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--timeout", type=int, default=300, help="for one check, in seconds"
    )
    parser.add_argument("--recut", default=os.environ.get("RECUT", "recut"))
    parser.add_argument(
        "--one-body",
        action="store_true",
        help="for inline: leave out recursive and uncalled functions, bare signatures,"
        " constructors, and methods that are overridden or belong to an interface or a trait",
    )
    parser.add_argument("--verbose", action="store_true", help="print every attempt")
    options = parser.parse_args()

    if options.check and (failure := check(options)) is not None:
        sys.exit(f"the check fails before any change:\n{failure}")
    chance = random.Random(options.seed)
    files = list(sources(options.project, options.sources))
    candidates: list[list[str]] = []
    for source in files:
        candidates += OPERATIONS[options.operation](source, chance)
    if options.one_body and options.operation == "inline":
        candidates = [one for one in candidates if has_one_body(one[1], files)]
    if not candidates:
        sys.exit(f"nothing to {options.operation} in {options.sources}")

    outcomes: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for arguments in chance.sample(candidates, min(options.count, len(candidates))):
        outcome, detail = attempt(options, arguments)
        outcomes[outcome] += 1
        if outcome == "refused":
            reasons[re.sub(r"`[^`]*`|'[^']*'|\S+:\d+", "_", detail)[:110]] += 1
        if options.verbose or outcome not in ("complete", "partial", "refused"):
            print(f"{outcome}: {' '.join(arguments)}  {detail}", flush=True)
    for reason, count in reasons.most_common(6):
        print(f"  refused {count}: {reason}")
    judged = "" if options.check else " (previews only)"
    print(
        f"{options.operation}{judged}: {dict(sorted(outcomes.items()))} of {outcomes.total()}"
    )
    return int(outcomes["complete, broken"] + outcomes["crashed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
