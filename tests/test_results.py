"""Results as users store them: today's, and those of every release."""

import json
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, ROOT

import faketrace
from faketrace.bundle import Card
from faketrace.results.common import Frozen
from faketrace.results.provenance import Provenance
from faketrace.results.scan import FaceResult, ScanResult
from faketrace.results.trace import TraceResult

RELEASED = ROOT / "tests" / "released"
KINDS = {"scan": ScanResult, "trace": TraceResult}

st.register_type_strategy(float, st.floats(allow_nan=False, allow_infinity=False))


def build(model):
    """Until a model is built, Hypothesis sees none of its fields."""
    model.model_rebuild()
    for subclass in model.__subclasses__():
        build(subclass)


build(Frozen)


def schema(name):
    return json.loads((files("faketrace") / "schemas" / f"{name}.schema.json").read_text())


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part, strict=True))
    return whole == part


@pytest.mark.parametrize("name", KINDS)
def test_the_shipped_schema_is_current(name):
    shipped = schema(name)
    del shipped["$schema"]
    assert shipped == KINDS[name].model_json_schema(mode="serialization"), "tools/write_schemas.py"


def test_results_fit_their_schemas(clip):
    for source in (clip, EXAMPLES / "astronaut_chain.png", "missing.jpg"):
        for name in KINDS:
            result = getattr(faketrace, name)(source)
            jsonschema.validate(json.loads(result.model_dump_json()), schema(name))


@pytest.mark.parametrize("name", KINDS)
def test_the_results_of_every_release_open_whole(name):
    for line in (RELEASED / f"{name}-results.jsonl").read_text().splitlines():
        opened = KINDS[name].model_validate_json(line).model_dump(mode="json")
        assert holds(opened, json.loads(line))


def test_the_first_release_s_card_opens_whole():
    text = (RELEASED / "card-0.1.0.json").read_text()
    assert holds(Card.model_validate_json(text).model_dump(mode="json"), json.loads(text))


def filled(kind):
    return st.builds(kind, **dict.fromkeys(kind.model_fields, ...))


@pytest.mark.parametrize("kind", [ScanResult, TraceResult, FaceResult, Provenance])
@given(data=st.data())
def test_any_result_survives_json(kind, data):
    result = data.draw(filled(kind))
    assert kind.model_validate_json(result.model_dump_json()) == result
