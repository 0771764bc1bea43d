"""Building a folder of chains. Called again after a stop, it goes on."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from faketrace.base.files import replacing
from faketrace.base.parallel import thread_map
from faketrace.bundle import LAB_ROLES, open_bundles
from faketrace.defaults import MIN_QUALITY
from faketrace.errors import DataError
from faketrace.faces.finder import ROLES, FaceFinder
from faketrace.lab.chains.maker import ChainMaker
from faketrace.lab.chains.photos import Gallery, list_photos, read_gallery, sample_photos
from faketrace.lab.chains.protocols import Protocol, plan_chains
from faketrace.lab.chains.quality import QualityScorer, Scorer
from faketrace.lab.chains.records import CHAINS, read_chains
from faketrace.lab.chains.summary import Summary, write_summary
from faketrace.lab.editors.base import Editor
from faketrace.lab.editors.learned import built_in_editors
from faketrace.runtime import Hardware

_PUBLIC = "sd-vae"
_SETTINGS = "settings.json"
_REPEATABLE = Hardware("cpu", threads=1)  # sums in one order, whatever the number of cores


def build_chains(
    photos: Path | str,
    out: Path | str,
    count: int,
    seed: int = 0,
    protocol: Protocol = "paper",
    *,
    editors: Mapping[str, Editor] | None = None,
    only: Sequence[str] = (),
    scorer: Scorer | None = None,
    min_quality: float = MIN_QUALITY,
    sources: Sequence[str] = (),
    models: Iterable[Path] = (),
    workers: int | None = None,
    progress: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, _: items,
) -> Summary:
    """Write `count` chains to `out`, as `faketrace data chains` does.

    `editors` join the three built in, `only` chooses among them all by name, and `scorer` replaces
    the quality filter's.
    """
    photos, out = Path(photos), Path(out)
    if out.exists() and not (out / _SETTINGS).exists() and any(out.iterdir()):
        raise DataError(f"{out} is not empty; name a new folder")
    listed = sample_photos(list_photos(photos, out, sources), count, seed)
    bundles = open_bundles(models, [*ROLES, *LAB_ROLES])
    chosen = _choose(built_in_editors(bundles, _REPEATABLE), editors or {}, only)
    settings = {
        "format_version": 1,
        "count": count,
        "seed": seed,
        "protocol": protocol,
        "editors": list(chosen),
        "own_scorer": scorer is not None,
        "min_quality": min_quality,
        "models": {role: bundle.card.sha256 for role, bundle in bundles.items()},
    }
    out.mkdir(parents=True, exist_ok=True)
    _refuse_other(out, settings)
    scorer = scorer or QualityScorer(bundles["quality"], _REPEATABLE)
    with TemporaryFile(dir=out) as spool:
        finder = FaceFinder(bundles, _REPEATABLE)
        gallery = read_gallery(progress(listed, "photos"), finder, spool, workers)
        done = _start(out, settings | {"photos": _digest(gallery)})
        maker = ChainMaker(gallery, chosen, scorer, min_quality, protocol, seed, out)
        plans = list(enumerate(plan_chains(protocol, list(chosen), count, seed)))[done:]
        made = thread_map(lambda p: maker.make(p[0], *p[1]), progress(plans, "chains"), workers)
        with (out / CHAINS).open("a", encoding="utf-8", newline="\n") as file:
            for chain in made:
                print(chain.model_dump_json(), file=file, flush=True)
    return write_summary(out, read_chains(out), gallery.skipped)


def _choose(
    built_in: dict[str, Editor], own: Mapping[str, Editor], only: Sequence[str]
) -> dict[str, Editor]:
    if _PUBLIC in only and _PUBLIC not in own:  # only on request: it is slow, and is downloaded
        from faketrace.lab.editors.autoencoder import AutoencoderEditor

        built_in = built_in | {_PUBLIC: AutoencoderEditor()}
    if taken := built_in.keys() & own.keys():
        raise DataError(f"{min(taken)} is the name of a built-in editor; choose another")
    editors = built_in | dict(sorted(own.items()))
    if unknown := set(only) - editors.keys():
        names = ", ".join(dict.fromkeys([*editors, _PUBLIC]))
        raise DataError(f"there is no editor {min(unknown)}; there are {names}")
    return {name: editor for name, editor in editors.items() if not only or name in only}


def _digest(gallery: Gallery) -> str:
    digest = hashlib.sha256()
    for split, sitters in gallery.splits.items():
        for sitter in sitters:
            digest.update(f"{split}{sitter.photo.name}".encode() + sitter.face.pixels.tobytes())
    return digest.hexdigest()


def _refuse_other(out: Path, settings: dict[str, Any]) -> None:
    """Settings may still change while nothing has been made with them."""
    if not (out / CHAINS).exists() or not (out / CHAINS).stat().st_size:
        return
    try:
        earlier = json.loads((out / _SETTINGS).read_bytes())
    except ValueError as error:
        raise DataError(f"{out / _SETTINGS} is damaged: {error}") from error
    if other := [name for name, value in settings.items() if earlier.get(name) != value]:
        raise DataError(f"{out} holds chains that differ in {', '.join(other)}; name a new folder")


def _start(out: Path, settings: dict[str, Any]) -> int:
    """Returns the number of chains that are whole. A chain's line is written after its images."""
    _refuse_other(out, settings)
    with replacing(out / _SETTINGS) as draft:
        draft.write_text(json.dumps(settings, indent=2) + "\n")
    with (out / CHAINS).open("a+b") as file:
        file.seek(0)
        lines = file.read()
        file.truncate(lines.rfind(b"\n") + 1)
    return lines.count(b"\n")
