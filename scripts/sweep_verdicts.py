#!/usr/bin/env python3
"""Shows `recut verify` recut's own COMPLETE diffs, then each with one behaviour change hidden in it.

The project must be a clean git repository, and is left as it was found. None of its code runs. The
exit status is 1 if a hidden change is called CONSERVED, or too few of the honest diffs are.
"""

from __future__ import annotations

import argparse
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sweep import FUNCTIONS, OPERATIONS, Reply, recut, sources

# Changes are found by pattern, so that they owe nothing to the code under test.
STRING = r'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\''
C_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
NOT_CODE = {
    ".py": rf'"""(?s:.*?)"""|#[^\n]*|{STRING}',
    ".sh": rf"(?<![$\w{{])#[^\n]*|{STRING}",
    ".rs": rf"{C_COMMENT}|r#\"(?s:.*?)\"#|\"(?s:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])'",
}
OTHER_NOT_CODE = rf"{C_COMMENT}|`[^`]*`|{STRING}"
OPPOSITES = {
    "===": "!==", "!==": "===", "==": "!=", "!=": "==", "<=": "<", ">=": ">", "<": "<=", ">": ">=",
    "&&": "||", "||": "&&", "and": "or", "or": "and", "+": "-", "-": "+", "+=": "-=", "-=": "+=",
}  # fmt: skip
FLIPPED = {"true": "false", "false": "true", "True": "False", "False": "True"}
DECLARES = r"\s*(?:export |pub\S* |async |abstract )*(?:def|fn|func|function|class|import|from|use|type)\b"
STATEMENT = r"[ \t]+(?!return|import|use |let |const |var |if |for |case )[\w.]+(?:\(.*\)| [-+]?= .*[\w)\]]);?"


@dataclass(frozen=True)
class Mutation:
    kind: str
    path: Path
    line: int
    start: int
    end: int
    text: str


def mutations(path: Path, text: str) -> Iterator[Mutation]:
    pattern = NOT_CODE.get(path.suffix, OTHER_NOT_CODE)
    code = re.sub(pattern, lambda m: re.sub(r"[^\n]", "~", m[0]), text)
    lines, offset = code.split("\n"), 0
    for index, line in enumerate(lines):
        for kind, start, end, new in changes_to(line, lines[index - 1]):
            yield Mutation(kind, path, index + 1, offset + start, offset + end, new)
        offset += len(line) + 1


def changes_to(line: str, above: str) -> Iterator[tuple[str, int, int, str]]:
    if re.match(DECLARES, line):
        return
    for word in re.finditer(r"(?<=[\w)\]~] )\S+(?= [\w(~!])", line):
        if word[0] in OPPOSITES:
            yield "operator", *word.span(), OPPOSITES[word[0]]
    for word in re.finditer(
        r"(?<![\w.])(?:[1-9]\d*|0|[tT]rue|[fF]alse)(?![\w.])", line
    ):
        yield "constant", *word.span(), FLIPPED.get(word[0]) or str(int(word[0]) + 1)
    for pair in re.finditer(r"(?<=\w\()([\w.]+), ([\w.]+)(?=[,)])", line):
        is_head = re.match(r"\s*(?:\w+ )*\w+\(.*\{$", line) and " if " not in f" {line}"
        # A method of a Go interface, whose parameters' names mean nothing.
        is_signature = re.match(r"\t\w+\((?:\w+, )+\w+ [\w*.\[\]]+[,)]", line)
        if pair[1] != pair[2] and not (is_head or is_signature):
            yield "arguments", *pair.span(), f"{pair[2]}, {pair[1]}"
    # After another statement of its block, so that what is left still parses.
    is_later = above.strip() and not above.rstrip().endswith(tuple(":,([=.~"))
    if (
        is_later
        and re.fullmatch(STATEMENT, line)
        and line.count("(") == line.count(")")
    ):
        yield "statement", 0, len(line), ""


def git(project: Path, *arguments: str) -> str:
    command = ["git", "-C", str(project), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def hide(
    project: Path, files: list[str], chance: random.Random, spared: str | None
) -> Mutation | None:
    """One change in the diff's files, on a line that the diff wrote if there is one."""
    near: list[Mutation] = []
    far: list[Mutation] = []
    for name in files:
        path = Path(name)
        if path.suffix not in FUNCTIONS or not (project / path).exists():
            continue
        hunks = re.findall(
            r"^@@ \S+ \+(\d+)(?:,(\d+))?",
            git(project, "diff", "-U0", "--", name),
            re.MULTILINE,
        )
        written = {
            int(first) + n for first, count in hunks for n in range(int(count or 1))
        }
        text = (project / path).read_bytes().decode()
        for one in mutations(path, text):
            if one.line in written and text[one.start : one.end] == spared:
                continue
            (near if one.line in written or not hunks else far).append(one)
    pool = near or far
    if not pool:
        return None
    kind = chance.choice(sorted({one.kind for one in pool}))
    return chance.choice([one for one in pool if one.kind == kind])


def verify(options: argparse.Namespace) -> Reply:
    verdict = recut(options, "verify", "--base", "HEAD", "--no-gates")
    if "structure" not in verdict:
        raise RuntimeError(f"verify gave no verdict: {verdict['reason']}")
    return verdict


def judge(
    options: argparse.Namespace, label: str, chance: random.Random, tally: Counter[str]
) -> None:
    honest = verify(options)
    tally[f"honest {honest['structure']}"] += 1
    if honest["structure"] != "CONSERVED":
        reasons = [
            f"{it['file']}:{it['line']} {it['message']}" for it in honest["findings"]
        ]
        print(f"{honest['structure']}: {label}", *reasons[:4], sep="\n    ", flush=True)
    # Nothing reads a new parameter, so another value for it changes no behaviour.
    passed = re.search(r"--value (\S+)", label)
    hidden = hide(
        options.project, honest["files"], chance, passed[1] if passed else None
    )
    if hidden is None:
        return
    path = options.project / hidden.path
    original = path.read_bytes()
    text = original.decode()
    path.write_bytes((text[: hidden.start] + hidden.text + text[hidden.end :]).encode())
    try:
        verdict = verify(options)
    finally:
        path.write_bytes(original)
    tally[f"hidden {verdict['structure']}"] += 1
    tally[f"kind {hidden.kind}"] += 1
    if verdict["structure"] == "CONSERVED" or options.verbose:
        was = text[hidden.start : hidden.end].strip()
        print(
            f"hidden {verdict['structure']}: {label}; {hidden.path}:{hidden.line} `{was}` to `{hidden.text}`",
            flush=True,
        )


def sweep(options: argparse.Namespace, operation: str, tally: Counter[str]) -> None:
    chance = random.Random(options.seed)
    candidates: list[list[str]] = []
    for source in sources(options.project, options.sources):
        candidates += OPERATIONS[operation](source, chance)
    chance.shuffle(candidates)
    made = 0
    for arguments in candidates[: options.count * 4]:
        if made == options.count:
            break
        # A PARTIAL plan isn't written without --allow-partial.
        if recut(options, *arguments, "--apply")["status"] != "APPLIED":
            continue
        made += 1
        try:
            judge(options, " ".join(arguments), chance, tally)
        finally:
            undone = recut(options, "undo")
            if undone["status"] != "ROLLED_BACK":
                sys.exit(f"could not undo {arguments}: {undone['reason']}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument(
        "sources", help="a glob of the files to sample, such as 'src/**/*.py'"
    )
    parser.add_argument(
        "--operation", action="append", choices=OPERATIONS, help="default: each"
    )
    parser.add_argument(
        "--count", type=int, default=10, help="diffs for each operation"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--need", type=float, default=0.95, help="share of honest diffs to recognise"
    )
    parser.add_argument("--recut", default=os.environ.get("RECUT", "recut"))
    parser.add_argument(
        "--verbose", action="store_true", help="print every hidden change"
    )
    options = parser.parse_args()
    if git(options.project, "status", "--porcelain"):
        sys.exit(
            f"{options.project} has uncommitted changes, which every verdict would include"
        )

    total: Counter[str] = Counter()
    for operation in options.operation or OPERATIONS:
        tally: Counter[str] = Counter()
        sweep(options, operation, tally)
        print(f"{operation}: {dict(sorted(tally.items()))}", flush=True)
        total += tally
    honest, hidden = (
        sum(n for key, n in total.items() if key.startswith(it))
        for it in ("honest", "hidden")
    )
    print(
        f"{total['honest CONSERVED']}/{honest} honest diffs CONSERVED;"
        f" {total['hidden CONSERVED']}/{hidden} hidden changes CONSERVED, {total['hidden CHANGED']} CHANGED"
    )
    return int(
        not hidden
        or total["hidden CONSERVED"] > 0
        or total["honest CONSERVED"] < options.need * honest
    )


if __name__ == "__main__":
    sys.exit(main())
