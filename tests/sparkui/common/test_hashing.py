"""Cache keys follow data and not the code's names, and the ids that users' files hold never change."""

import os
from dataclasses import make_dataclass
from fractions import Fraction

from engines.imaging.pixels import Size
from engines.lite import LiteOptions
from sparkui.common.hashing import digest, fingerprint
from sparkui.keyframes.prompting import chosen_for
from sparkui.media.transform import FrameTransform
from sparkui.project.keyframes import PromptSpec


def test_a_key_depends_on_data_and_not_on_class_names_or_the_order_of_fields():
    old, new = make_dataclass("Old", ["size", "rate"]), make_dataclass("New", ["rate", "size"])
    assert digest(old(size=3, rate=Fraction(1, 2))) == digest(new(size=3, rate=Fraction(1, 2)))
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    assert (
        len({digest(old(3, 1)), digest(old(1, 3)), digest(range(3)), digest(range(1, 3)), digest("3"), digest(3)}) == 6
    )


def test_an_option_that_only_affects_speed_is_not_in_the_key():
    assert digest(LiteOptions()) == digest(LiteOptions(gpu=False, tolerance=1.0)) != digest(LiteOptions(tolerance=2))


def test_a_fingerprint_is_the_one_that_saved_projects_hold(tmp_path):
    (file := tmp_path / "reel.mp4").write_bytes(b"film")
    os.utime(file, ns=(10**18, 10**18))
    assert fingerprint([file]) == "93cd9c97ccf7ab882751b621"


def test_the_data_that_names_a_paid_picture_keeps_its_key():
    """If this fails, every picture that users have bought will be bought again."""
    assert (
        digest(chosen_for(FrameTransform(Size(4, 3)), 0), PromptSpec(service="nano-banana", options={"task": "Color."}))
        == "ffffc1f55834edb853bf6b80"
    )
