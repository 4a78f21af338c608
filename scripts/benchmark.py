#!/usr/bin/env python3
"""Measures recut on django and effect beside its peers, and prints Markdown tables.

It fetches both projects with pip and npm. A peer that isn't on PATH (rg, weavatrix-refactor, jscpd)
is reported as missing. Run it on a quiet machine, with a release build.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

Reply = dict[str, Any]
WEAVATRIX = "weavatrix-refactor"


@dataclass(frozen=True)
class Project:
    name: str
    download: str
    # The part of the archive that is kept.
    part: str
    file: str
    function: str
    line: int
    language: str

    @property
    def symbol(self) -> str:
        return f"{self.file}#{self.function}@{self.line}"


DJANGO = Project(
    "django",
    "python3 -m pip download --quiet --no-deps --no-binary django django==5.2.7",
    "",
    "django/utils/crypto.py",
    "get_random_string",
    51,
    "python",
)
EFFECT = Project(
    "effect",
    "npm pack --silent effect@3.18.4",
    "src",
    "src/internal/core.ts",
    "exitFailCause",
    2478,
    "typescript",
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms, {self.megabytes:,.0f} MB"


def commit(root: Path) -> None:
    who = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *who, "-c", "gc.auto=0", *words], cwd=root, check=True)


def fetch(project: Project, scratch: Path) -> Path:
    download, root = scratch / f"{project.name}-download", scratch / project.name
    download.mkdir()
    subprocess.run(
        project.download.split(), cwd=download, check=True, stdout=sys.stderr
    )
    with tarfile.open(next(download.iterdir())) as archive:
        archive.extractall(download / "unpacked", filter="data")
    top = next((download / "unpacked").iterdir())
    # Weavatrix fails to start on django's templates.
    shutil.copytree(
        top / project.part, root / project.part, ignore=shutil.ignore_patterns("*.html")
    )
    commit(root)
    return root


class Process:
    """A program that starts with an empty cache, and whose own time and memory are taken."""

    def __init__(self, root: Path, *words: str) -> None:
        self.cache = tempfile.TemporaryDirectory()
        self.began = time.perf_counter()
        self.child = subprocess.Popen(
            words,
            cwd=root,
            env=os.environ | {"XDG_CACHE_HOME": self.cache.name},
            stdin=subprocess.PIPE if "mcp" in words else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def finish(self) -> Cost:
        if self.child.stdin:
            self.child.stdin.close()
        assert self.child.stdout
        self.child.stdout.read()
        _, status, usage = os.wait4(self.child.pid, 0)
        seconds = time.perf_counter() - self.began
        self.child.returncode = os.waitstatus_to_exitcode(status)
        self.cache.cleanup()
        if self.child.returncode:
            sys.exit(f"{self.child.args!r} failed")
        unit = 1 if sys.platform == "darwin" else 1024
        return Cost(seconds, usage.ru_maxrss * unit / 1e6)


class Server(Process):
    def __init__(self, root: Path, program: str) -> None:
        super().__init__(root, program, "mcp", str(root))
        self.requests = 0
        client = {"name": "benchmark", "version": "1"}
        self.ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo=client,
        )
        self.tell(method="notifications/initialized")

    def tell(self, **message: object) -> None:
        print(
            json.dumps({"jsonrpc": "2.0", **message}), file=self.child.stdin, flush=True
        )

    def ask(self, method: str, **params: object) -> Reply:
        assert self.child.stdout
        self.requests += 1
        self.tell(id=self.requests, method=method, params=params)
        messages = map(json.loads, self.child.stdout)
        return dict(
            next(it for it in messages if it.get("id") == self.requests)["result"]
        )

    def preview(self, symbol: str) -> Reply:
        arguments = {"symbol": symbol, "new_name": "renamed", "output_format": "json"}
        result = self.ask("tools/call", name="rename_symbol", arguments=arguments)
        return dict(
            result.get("structuredContent") or json.loads(result["content"][0]["text"])
        )

    def plan(self, project: Project, folder: str = "") -> list[Reply]:
        reply = self.preview(folder + project.symbol)
        if "plan" not in reply:
            # Weavatrix takes only its own ids, which it lists for a bare name.
            reply = self.preview(project.function)
            for candidate in reply.get("candidates", []):
                spelled = candidate if isinstance(candidate, str) else candidate["id"]
                if project.file in spelled and f"@{project.line}" in spelled:
                    reply = self.preview(spelled)
        if "plan" not in reply:
            sys.exit(f"{self.child.args!r} gave no plan: {reply}")
        return list(reply["plan"]["files"])


def command(root: Path, *words: str) -> Cost:
    return Process(root, *words).finish()


def rename(root: Path, program: str, project: Project, folder: str = "") -> Cost:
    server = Server(root, program)
    server.plan(project, folder)
    return server.finish()


def in_turns(runs: int, jobs: dict[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """Median times and peak sizes, after one turn that fills the page cache."""
    turns = [{title: job() for title, job in jobs.items()} for _ in range(runs + 1)][1:]
    return {
        title: Cost(
            statistics.median(turn[title].seconds for turn in turns),
            max(turn[title].megabytes for turn in turns),
        )
        for title in jobs
    }


def compare(
    runs: int, jobs: dict[str, tuple[str, Callable[[], Cost]]]
) -> dict[str, str]:
    """Each job names its program, which may be missing."""
    present = {
        title: job for title, (program, job) in jobs.items() if shutil.which(program)
    }
    costs = in_turns(runs, present)
    return {title: str(costs.get(title, "missing")) for title in jobs}


def warm(root: Path, recut: str, project: Project, runs: int, folder: str = "") -> Cost:
    """The same preview from a running server, each time after the target's file has changed."""
    server, file = Server(root, recut), root / folder / project.file
    original, times = file.read_bytes(), []
    for turn in range(runs + 2):
        file.write_bytes(original + b"\n" * turn)
        began = time.perf_counter()
        server.plan(project, folder)
        times.append(time.perf_counter() - began)
    file.write_bytes(original)
    # The first request is cold, and the second waits for the watch to be set up.
    return Cost(statistics.median(times[2:]), server.finish().megabytes)


def beside_peers(root: Path, recut: str, project: Project, runs: int) -> dict[str, str]:
    run = partial(command, root)
    globs = f"--glob=**/*{Path(project.file).suffix}"
    jscpd = f"jscpd . -f {project.language} -l 8 -m weak --ignore-identifiers -r silent"
    figures = compare(
        runs,
        {
            "Rename: recut": (recut, partial(rename, root, recut, project)),
            "`rg -w`": ("rg", partial(run, "rg", "-w", project.function, ".")),
            "Rename: Weavatrix": (WEAVATRIX, partial(rename, root, WEAVATRIX, project)),
            "Duplicates: recut": (
                recut,
                partial(run, recut, "detect", globs, "--json"),
            ),
            "Duplicates: jscpd": ("jscpd", partial(run, *jscpd.split())),
            "Module map: recut": (recut, partial(run, recut, "map", "--json")),
        },
    )
    return figures | {"Rename, warm: recut": str(warm(root, recut, project, runs))}


def tenfold(root: Path, recut: str, project: Project, runs: int) -> dict[str, str]:
    """The project in ten folders of one repository, of which the first is renamed in."""
    many = root.with_name(f"{root.name}-ten")
    for copy in range(10):
        shutil.copytree(
            root, many / f"copy{copy}", ignore=shutil.ignore_patterns(".git")
        )
    commit(many)
    plans = []
    for tree, folder in ((root, ""), (many, "copy0/")):
        server = Server(tree, recut)
        files = server.plan(project, folder)
        plans.append({it["path"].removeprefix(folder): it["edits"] for it in files})
        server.finish()
    globs = f"--glob=**/*{Path(project.file).suffix}"
    jobs: dict[str, Callable[[Path, str], Cost]] = {
        "Rename": lambda tree, folder: rename(tree, recut, project, folder),
        "Duplicates": lambda tree, _: command(tree, recut, "detect", globs, "--json"),
        "Module map": lambda tree, _: command(tree, recut, "map", "--json"),
    }
    figures = {}
    for title, job in jobs.items():
        pair: dict[str, Callable[[], Cost]] = {
            "one": partial(job, root, ""),
            "ten": partial(job, many, "copy0/"),
        }
        figures[title] = growth(**in_turns(runs, pair))
    figures["Rename, warm"] = growth(
        warm(root, recut, project, runs), warm(many, recut, project, runs, "copy0/")
    )
    return figures | {"The same plan": "yes" if plans[0] == plans[1] else "NO"}


def growth(one: Cost, ten: Cost) -> str:
    seconds, size = ten.seconds / one.seconds, ten.megabytes / one.megabytes
    return f"{ten} ({seconds:.1f} and {size:.1f} times one copy)"


def print_table(columns: dict[str, dict[str, str]]) -> None:
    print("| |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for title in next(iter(columns.values())):
        print(f"| {title} |", " | ".join(it[title] for it in columns.values()), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recut", default=os.environ.get("RECUT", "recut"))
    parser.add_argument(
        "--runs", type=int, default=5, help="of which the median is taken"
    )
    options = parser.parse_args()
    found = shutil.which(options.recut)
    if not found:
        sys.exit(
            f"there is no {options.recut}; build it, and give its path with --recut"
        )
    recut, runs = os.path.abspath(found), options.runs
    with tempfile.TemporaryDirectory() as scratch:
        roots = {it: fetch(it, Path(scratch)) for it in (DJANGO, EFFECT)}
        print_table(
            {it.name: beside_peers(root, recut, it, runs) for it, root in roots.items()}
        )
        print_table(
            {"Ten copies of django": tenfold(roots[DJANGO], recut, DJANGO, runs)}
        )


if __name__ == "__main__":
    main()
