"""A folder for each tool, with pictures from before and after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from faketrace.errors import DataError
from faketrace.lab.chains.records import Order
from faketrace.lab.datasets.importing.splits import group_name
from faketrace.lab.datasets.importing.tree import is_hidden, media_below

_FIRST, _LAST = ("before", "original", "originals"), ("after", "result", "results")


@dataclass(frozen=True)
class History:
    """One picture's or clip's."""

    name: str
    group: str
    editors: Order
    paths: tuple[Path, ...]
    """The original, then one an editor."""


def list_histories(root: Path) -> Iterator[History | str]:
    """Or why a file has none."""
    if not root.is_dir():
        raise DataError(f"{root} is not a folder")
    for folder in _folders(root):
        editors = tuple(name.strip() for name in folder.name.split("+"))
        if not all(name and name.isprintable() for name in editors):
            raise DataError(f"{folder} must be named after a tool, or several joined by +")
        stages = _stages(folder, len(editors))
        found: dict[str, list[list[Path]]] = {}
        for number, stage in enumerate(stages):
            for path in media_below(stage):
                name = path.relative_to(stage).with_suffix("").as_posix().casefold()
                name = name.encode(errors="backslashreplace").decode()
                found.setdefault(name, [[] for _ in stages])[number].append(path)
        for name, paths in sorted(found.items()):
            odd = [(s, own) for s, own in zip(stages, paths, strict=True) if len(own) != 1]
            for stage, own in odd[:1]:
                yield f"{name}: {stage} has {len(own) or 'no'} files of that name"
            if not odd:
                group = group_name("pairs", name.partition("/")[0])
                yield History(f"{folder.name}/{name}", group, editors, tuple(p for (p,) in paths))


def _folders(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.is_dir() and not is_hidden(path) and path.name != "__MACOSX"
    )


def _stages(folder: Path, steps: int) -> list[Path]:
    inner = {path.name.casefold(): path for path in _folders(folder)}
    stages = []
    for names in (_FIRST, *([str(number)] for number in range(1, steps)), _LAST):
        if len(found := [inner[name] for name in names if name in inner]) != 1:
            raise DataError(f"{folder} needs one folder named {' or '.join(names)}")
        stages += found
    return stages
