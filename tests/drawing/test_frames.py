"""The box round each instance of a part holds its own cards, and no others."""

import itertools
import random

import pytest

import bnet
from bnet.drawing.scene import Options, make_scene


def random_plant(rng):
    def nodes(count, parts):
        found, variables = {}, []
        for index in range(count):
            part = rng.choice([None, *parts])
            source = rng.sample(variables, min(len(variables), rng.randint(0, 2)))
            if part and index:
                found[f"I{index}"] = {"use": part, "bind": {"N0": source[0]} if source else {}}
                variables.append(f"I{index}.Out")
            else:
                found[f"N{index}"] = {"states": ["a", "b"], "parents": source, "table": "uniform"}
                variables.append(f"N{index}")
        return found | {
            "Out": {"states": ["a", "b"], "parents": variables[-2:], "table": "uniform"}
        }

    parts = {"inner": {"nodes": nodes(3, [])}, "outer": {"nodes": nodes(3, ["inner"])}}
    return bnet.from_dict({"parts": parts, "nodes": nodes(6, ["inner", "outer"])})


def overlap(first, second):
    (x, y, w, h), (u, v, s, t) = first, second
    return max(min(x + w, u + s) - max(x, u), 0) * max(min(y + h, v + t) - max(y, v), 0)


@pytest.mark.parametrize("direction", ["down", "right"])
@pytest.mark.parametrize("layout", ["dot", "layered"])
@pytest.mark.parametrize("seed", range(10))
def test_frames_hold_their_own_cards_and_no_others(seed, layout, direction):
    net = random_plant(random.Random(seed))
    scene = make_scene(net.model, Options(True, direction, layout=layout))
    names = [name for name, _ in net.model.source.spec.parts.every_instance()]
    frames = {n: (*f.corner, f.width, f.height) for n, f in zip(names, scene.frames, strict=True)}
    each = zip(scene.nodes, scene.cards, scene.corners, strict=True)
    cards = {node.name: (*corner, card.width, card.height) for node, card, corner in each}
    for (name, frame), (other, box) in itertools.product(frames.items(), (cards | frames).items()):
        if not f"{name}.".startswith(f"{other}."):
            expected = box[2] * box[3] if other.startswith(f"{name}.") else 0
            assert overlap(frame, box) == pytest.approx(expected, abs=1e-6)
    for frame in frames.values():
        assert overlap(frame, (0, 0, scene.width, scene.height)) == pytest.approx(
            frame[2] * frame[3]
        )


def test_a_picture_titles_the_frames_that_it_shows():
    figure = bnet.example("plant").draw(around="Diesel.Seal")
    texts = {each.get_text() for each in figure.axes[0].texts}
    assert texts & {"Main", "Standby", "Diesel"} == {"Diesel"}
