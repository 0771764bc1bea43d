from faketrace.lab.chains.records import Chain, Step
from faketrace.lab.chains.usual_parts import with_usual_parts


def settled(*parts):
    chains = [
        Chain(id="", split="train", images=("a", "b"), steps=(Step(editor="app", part=part),))
        for part in parts
    ]
    return [chain.steps[0].part for chain in with_usual_parts(chains)]


def test_a_wavering_change_map_gives_one_part():
    assert settled("mouth", "mouth", "mouth", "face") == ["mouth"] * 4
    assert settled("face", "face", "face", "eyes") == ["face"] * 4


def test_a_tool_of_several_parts_keeps_them():
    for parts in (["mouth", "mouth", "mouth", "eyes"], ["mouth", "mouth", "face"]):
        assert settled(*parts) == parts
