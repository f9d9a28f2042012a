"""The CSS by which a manifest may turn an image on its canvas."""

import math
import re

_ANGLE = re.compile(r"([-+]?\d*\.?\d+)(deg|turn|rad|grad|)")
_DEGREES = {"deg": 1, "": 1, "turn": 360, "rad": 180 / math.pi, "grad": 0.9}
# Each is a mirror from left to right, and then this turn.
_MIRRORS = {
    ("scalex", "-1"): 0, ("scale", "-1", "1"): 0, ("scaley", "-1"): 180, ("scale", "1", "-1"): 180,
}  # fmt: skip


def css_rotation(stylesheet: str, classes: list[str]) -> str:
    """The quarter turns and mirroring that CSS gives these classes, as an Image API rotation.

    Origins and translations are passed over: they serve to bring a turned image back onto its
    target, and even in the IIIF cookbook they do that only roughly.
    """
    stylesheet = re.sub(r"(?s)/\*.*?(?:\*/|$)", "", stylesheet[:100_000])
    declared = {}
    for rule in stylesheet.split("}"):
        selectors, _, declarations = rule.rpartition("{")
        if set(re.findall(r"\.([\w-]+)", selectors)) & set(classes):
            for declaration in declarations.lower().split(";"):
                name, _, value = declaration.partition(":")
                declared[re.sub(r"^-\w+-", "", name.strip())] = value.replace("!important", "")
    steps = [
        (name, declared[name]) for name in ("translate", "rotate", "scale") if name in declared
    ]
    steps += re.findall(r"(\w{1,20})\(([^()]*)\)", declared.get("transform", ""))
    degrees, mirrored, is_moved = 0.0, False, False
    for name, value in reversed(steps):
        arguments = tuple(value.replace(",", " ").split())
        if name.startswith("translate"):
            is_moved = True
        elif name in ("rotate", "rotatez") and (angle := _ANGLE.fullmatch(value.strip())):
            degrees += float(angle[1]) * _DEGREES[angle[2]]
        elif (name, *arguments) in _MIRRORS:
            degrees, mirrored = _MIRRORS[name, *arguments] - degrees, not mirrored
        else:
            raise ValueError(
                f"its image is placed by the CSS {name}({value:.40}), which is not read"
            )
    if abs(degrees - 90 * round(degrees / 90)) > 0.1 or (is_moved and not (degrees or mirrored)):
        raise ValueError("its image is moved or rotated by CSS, and not by quarter turns")
    return "!" * mirrored + str(round(degrees / 90) * 90 % 360)
