"""Model bundles: a folder with an ONNX graph and the card that describes it."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, PositiveFloat, PositiveInt, ValidationError

from faketrace.base.files import replacing
from faketrace.errors import BundleError, explain
from faketrace.results.common import Frozen, ModelInfo

Role = Literal[
    "finder", "landmarks", "detector", "encoder", "stylemap", "diffusion", "quality", "tracer"
]

SCAN_ROLES: tuple[Role, ...] = ("finder", "landmarks", "detector")
TRACE_ROLES: tuple[Role, ...] = (*SCAN_ROLES, "tracer")
LAB_ROLES: tuple[Role, ...] = ("stylemap", "diffusion", "quality")
SHIPPED = Path(__file__).with_name("models")
LAB_WEIGHTS = Path(__file__).with_name("lab") / "weights"
CARD = "card.json"
GRAPH = "model.onnx"
BASE = "base.safetensors"
GROUPS = "groups.txt"
ENCODER = "encoder"
CALIBRATION = "calibration.json"


class Card(Frozen):
    format_version: Literal[1] = 1
    role: Role
    name: str
    sha256: str
    """Of the graph."""
    base_sha256: str | None = None
    """Of the frozen weights, if the graph reads them from a file beside it."""
    side_px: PositiveInt
    """The side of the RGB uint8 crops that the network was trained on."""
    crop_scale: PositiveFloat = 1.0
    """That side as a multiple of the face box's longer one."""
    vocabulary: dict[str, JsonValue] | None = None
    """A tracer's."""
    terms: str
    command: str
    recipe: dict[str, JsonValue]
    figures: dict[str, JsonValue]
    """`evaluation` is written by `faketrace evaluate --record`."""
    not_caught: str = (
        "most wholly generated images, lip-sync and reenactment, and retouching by hand"
    )
    """A detector's: the kinds of fake that it is not shown to catch, as results name them."""
    misses: tuple[str, ...] = ()
    """The sets of that evaluation on which the model was mostly wrong."""
    parent_sha256: str | None = None
    """Of the file of weights that training started from."""
    sources: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """What it was trained on, each with its `OWNER/NAME@COMMIT`s if they are known."""
    commit: str | None = None
    """Of the faketrace checkout that trained it."""
    earlier_stages: tuple[dict[str, JsonValue], ...] = ()
    """The `recipe`, `command`, `steps` and `commit` of the runs before the last, first to last."""


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, _parse(Card, folder / CARD))

    def graph(self) -> bytes:
        if self.card.base_sha256:
            with _opened(self.folder / BASE) as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
            self._check(BASE, found, self.card.base_sha256)
        graph = _read(self.folder / GRAPH)
        self._check(GRAPH, hashlib.sha256(graph).hexdigest(), self.card.sha256)
        return graph

    def _check(self, name: str, found: str, expected: str) -> None:
        if found != expected:
            raise BundleError(f"{self.folder / name} is damaged: its hash is not the card's")

    @property
    def encoder(self) -> Bundle | None:
        """The bundle within a detector's, if it is fused with one."""
        folder = self.folder / ENCODER
        return Bundle.open(folder) if folder.exists() else None

    @property
    def parts(self) -> list[Bundle]:
        return [self, *filter(None, [self.encoder])]

    @property
    def is_calibrated(self) -> bool:
        return (self.folder / CALIBRATION).exists()

    def calibration[Model: BaseModel](self, kind: type[Model]) -> Model:
        if not self.is_calibrated:
            raise BundleError(f"{self.folder} is not calibrated; run `faketrace calibrate` on it")
        return _parse(kind, self.folder / CALIBRATION)

    def groups(self) -> set[str]:
        """The groups that the model was trained on."""
        lists = (_read(part.folder / GROUPS).decode() for part in self.parts)
        return {group for text in lists for group in text.splitlines()}

    def info(self) -> ModelInfo:
        path = self.folder / CALIBRATION
        digest = hashlib.sha256(_read(path)).hexdigest() if self.is_calibrated else None
        card = self.card
        return ModelInfo(
            role=card.role, name=card.name, sha256=card.sha256, calibration_sha256=digest
        )

    def copy_to(self, folder: Path, with_encoder: bool = True) -> Self:
        """All but the calibration."""
        if with_encoder and self.encoder:
            self.encoder.copy_to(folder / ENCODER)
        folder.mkdir(parents=True, exist_ok=True)
        copy = replace(self, folder=folder)
        for name in (*[BASE] * bool(self.card.base_sha256), GRAPH, GROUPS, CARD):
            copy.write(name, _read(self.folder / name))
        return copy

    def write(self, name: str, content: str | bytes) -> None:
        with replacing(self.folder / name) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)

    def with_evaluation(self, figures: JsonValue, misses: Iterable[str] = ()) -> Self:
        """Put an evaluation on the card in place of any other. None only removes that."""
        kept = {name: value for name, value in self.card.figures.items() if name != "evaluation"}
        if figures is not None:
            kept["evaluation"] = figures
        card = self.card.model_copy(update={"figures": kept, "misses": tuple(misses)})
        bundle = replace(self, card=card)
        bundle.write_card()
        return bundle

    def write_card(self) -> None:
        self.write(CARD, self.card.model_dump_json(indent=2) + "\n")


def open_bundles(
    folders: Iterable[Path] = (), roles: Iterable[Role] = SCAN_ROLES
) -> dict[Role, Bundle]:
    """A bundle for each of `roles`: the one in `folders` that has the role, or the shipped one."""
    given: dict[Role, Bundle] = {}
    for folder in folders:
        bundle = Bundle.open(folder)
        if bundle.card.role == "encoder":
            raise BundleError(f"{folder} is part of a detector; name the folder that holds it")
        if given.setdefault(bundle.card.role, bundle) is not bundle:
            raise BundleError(f"two of the models given have the role '{bundle.card.role}'")
    bundles = {role: given.get(role) or _shipped(role) for role in roles}
    if idle := given.keys() - bundles.keys() - set(SCAN_ROLES):
        role = min(idle)
        raise BundleError(f"{given[role].folder} is a {role} model, which has no use here")
    return bundles


def _shipped(role: Role) -> Bundle:
    return Bundle.open((LAB_WEIGHTS if role in LAB_ROLES else SHIPPED) / role)


def _read(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read()


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise BundleError(f"not a model bundle: cannot read {path}: {error.strerror}") from error


def _parse[Model: BaseModel](kind: type[Model], path: Path) -> Model:
    try:
        return kind.model_validate_json(_read(path))
    except ValidationError as error:
        raise BundleError(
            f"{path} is damaged or from a newer faketrace: {explain(error)}"
        ) from error
