"""Prints where this interpreter would import from: its path, then each named package's folder."""

import importlib.util
import json
import os
import sys


def folder_of(name: str) -> str:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return ""
    if spec is None or not spec.origin:
        return ""
    folder = os.path.dirname(os.path.realpath(spec.origin))
    return os.path.dirname(folder) if spec.submodule_search_locations else folder


del sys.path[0]
paths = [os.path.realpath(it) for it in sys.path]
print(json.dumps([paths, {name: folder_of(name) for name in sys.argv[1:]}]))
