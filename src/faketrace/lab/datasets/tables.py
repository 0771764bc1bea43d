"""CSV and TOML files as people and spreadsheets save them."""

import csv
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from faketrace.errors import DataError

_MAX_LINES_BEFORE_HEADER = 20


class Table(BaseModel):
    """A TOML table in which unknown keys are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def changed(self, **changes: object) -> Self:
        """A copy, checked as the original was."""
        return self.model_validate(dict(self) | changes)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise DataError(f"cannot read {path} as UTF-8 text: {error}") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DataError(f"{path} is not UTF-8 TOML: {error}") from error


def read_rows(
    path: Path, required: Collection[str], aliases: Mapping[str, str] = {}, exact: bool = False
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, for error messages, and its filled cells by lower-case column name.

    An alias stands for its column when the table has no column of that name. `exact` refuses
    cells past the header's, such as the half of a number with a decimal comma.
    """
    lines = read_text(path).split("\n")
    for start, line in enumerate(lines[:_MAX_LINES_BEFORE_HEADER], 1):
        for delimiter in ",;\t":
            (header,) = _split([line], delimiter)
            names = [cell.strip().lower() for cell in header]
            for alias, name in aliases.items():
                if alias in names and name not in names:
                    names[names.index(alias)] = name
            if set(required) <= set(names):
                return _rows(path, lines, start, delimiter, names, exact)
    raise DataError(f"{path} needs a header with the columns {', '.join(required)}")


def _split(lines: list[str], delimiter: str) -> Any:
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str, names: list[str], exact: bool
) -> Iterator[tuple[str, dict[str, str]]]:
    rows = _split(lines[start:], delimiter)
    try:
        for row in rows:
            place = f"{path}, line {start + rows.line_num}"
            if exact and any(cell.strip() for cell in row[len(names) :]):
                raise DataError(f"{place}: there are more cells than the header has columns")
            cells = zip(names, map(str.strip, row), strict=False)
            if filled := {name: cell for name, cell in cells if cell}:
                yield place, filled
    except csv.Error as error:
        raise DataError(f"{path}, line {start + rows.line_num}: {error}") from error
