"""Previews, applies and rolls back a rename through the official Python MCP SDK.

Usage: client.py RECUT EMPTY_FOLDER
"""

import asyncio
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

BEFORE = {
    "cart.ts": "export function total() {\n  return 1;\n}\n",
    "checkout.ts": 'import { total } from "./cart";\nexport const due = total();\n',
}
AFTER = {name: text.replace("total", "sum") for name, text in BEFORE.items()}


def sources(root: Path) -> dict[str, str]:
    return {path.name: path.read_text() for path in root.rglob("*.ts")}


async def rename_and_roll_back(client: Client, root: Path) -> None:
    listed = await client.list_tools()
    assert "rename_symbol" in [tool.name for tool in listed.tools]

    rename = {"symbol": "total", "new_name": "sum", "output_format": "json"}
    preview = (await client.call_tool("rename_symbol", rename)).structured_content
    assert preview["status"] == "PREVIEW_OK", preview
    assert sources(root) == BEFORE

    confirm = rename | {"mode": "apply", "confirm_token": preview["confirmToken"]}
    applied = await client.call_tool("rename_symbol", confirm)
    assert not applied.is_error, applied
    assert sources(root) == AFTER
    assert (await client.call_tool("rename_symbol", confirm)).is_error

    rolled_back = await client.call_tool("rollback_last_apply", {})
    assert not rolled_back.is_error, rolled_back
    assert sources(root) == BEFORE


def populate(root: Path) -> None:
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    for name, text in BEFORE.items():
        (root / name).write_text(text)


async def main(recut: str, root: str) -> None:
    populate(Path(root))
    gate = {"RECUT_ALLOW_SOURCE_EDITS": "1"}
    server = StdioServerParameters(command=recut, args=["mcp", root], env=gate)
    # "auto" opens with server/discover, and "legacy" with initialize.
    for mode in ("auto", "legacy"):
        async with Client(server, mode=mode, read_timeout_seconds=120) as client:
            await rename_and_roll_back(client, Path(root))
        print(f"{mode}: done")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
