"""Runs clang-tidy on the C++ files that are named, with the flags of build/lint/compile_commands.json.

Most of its time goes on the standard headers, so files are checked joined into one: a directory's, as the release build
compiles them, and with them other directories that define none of the same names. Where such a batch is not clean, it
is taken apart until the files that it names are checked alone, and only that verdict counts.
"""
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy"]
# Every preset puts the common headers before each file.
FLAGS = ["-include", "cmake/common_headers.hpp", "-fno-caret-diagnostics"]
# Enough to make the headers a small part of a batch's time, and few enough to give each core several batches.
MOST_LINES = 10_000
# A type, function or constant outside any class. A name that this misses costs only time.
DEFINITION = re.compile(r"^(?!namespace|using namespace|using enum)\S[^=({\n]*?[ &*](\w+)(?: [=:{]|[({;])", re.M)
PRIVATE_PART = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.M | re.S)


class Directory:
    """Some files of one directory, the names that they keep to themselves, and all of weft's that they see."""

    def __init__(self, files: list[Path]) -> None:
        text = "".join(path.read_text() for path in files)
        self.files, self.lines = files, text.count("\n")
        self.private = {name for part in PRIVATE_PART.findall(text) for name in DEFINITION.findall(part)}
        if re.search(r"^int main\(|_WITH_MAIN$", text, re.M):
            self.private.add("main")
        self.seen = self.private.union(*map(names_in, files))

    def clashes_with(self, other: "Directory") -> bool:
        return bool(self.private & other.seen or other.private & self.seen)


@functools.cache
def names_in(path: Path) -> set[str]:
    """With those of the headers that it includes."""
    text = path.read_text()
    headers = filter(Path.exists, map(Path, re.findall(r'^#include "(.*)"', text, re.M)))
    return set(DEFINITION.findall(text)).union(*map(names_in, headers))


def read_flags(paths: list[Path]) -> dict[Path, list[str]]:
    commands = {Path(entry["file"]): shlex.split(entry["command"])
                for entry in json.loads(Path("build/lint/compile_commands.json").read_text())}
    flags = {}
    for path in paths:
        words = commands[path.resolve()]
        words = [before + word if before == "-isystem" else word for before, word in zip(words, words[1:])]
        flags[path] = [word for word in words if word.startswith(("-D", "-I", "-std", "-isystem/"))]
    return flags


def make_batches(paths: list[Path]) -> list[list[Path]]:
    """The largest directory first, each into the first batch that has room for it and none of its names."""
    # Each benchmark is a program of its own.
    homes = {path: path if path.parent.name == "bench" else path.parent for path in paths}
    directories = [Directory([path for path in paths if homes[path] == home]) for home in sorted(set(homes.values()))]
    batches: list[list[Directory]] = []
    for directory in sorted(directories, key=lambda each: -each.lines):
        for batch in batches:
            fits = sum(each.lines for each in (directory, *batch)) <= MOST_LINES
            if fits and not any(map(directory.clashes_with, batch)):
                batch.append(directory)
                break
        else:
            batches.append([directory])
    return [[path for directory in batch for path in directory.files] for batch in batches]


def complaints(path: Path, flags: list[str]) -> str:
    result = subprocess.run([*TIDY, path, "--", *flags, *FLAGS], capture_output=True, text=True)
    return result.stdout + result.stderr + "clang-tidy failed\n" if result.returncode != 0 else ""


def check(files: list[Path], flags: dict[Path, list[str]]) -> str:
    if len(files) <= 1:
        return "".join(complaints(path, flags[path]) for path in files)
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, "batch.cpp")
        texts = [path.read_text() for path in files]
        joined.write_text("".join(texts))
        found = complaints(joined, list(dict.fromkeys(flag for path in files for flag in flags[path])))
    if not found:
        return ""
    owners = [path for path, text in zip(files, texts) for _ in range(text.count("\n"))]
    places = re.findall(r"^(\S+):(\d+):\d+: error", found, re.M)
    blamed = sorted({owners[int(line) - 1] for name, line in places if Path(name) == joined})
    if blamed and "clang-diagnostic-error" not in found and all(Path(name) == joined for name, _ in places):
        return "".join(check([path], flags) for path in blamed)
    # Two files clash, or a header is blamed that may be at fault only beside another file's headers.
    apart = [path for path in files if blamed and path.parent == blamed[0].parent]
    if len(apart) in (0, len(files)):
        apart = files[:len(files) // 2]
    return check(apart, flags) + check([path for path in files if path not in apart], flags)


def main() -> int:
    paths = [Path(name) for name in sys.argv[1:]]
    flags = read_flags(paths)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        status = 0
        for found in filter(None, pool.map(lambda batch: check(batch, flags), make_batches(paths))):
            print(found, end="", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
