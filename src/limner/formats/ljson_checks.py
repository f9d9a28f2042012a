"""Which faces of an LJSON file a person has checked, one by one.

Such a face has `"checked": true` in its group. The mark at the top of the file counts for all.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from limner.face import Face
from limner.formats.ljson import ljson_text
from limner.formats.parsing import reading
from limner.formats.plain import dumps


def checked_text(faces: Sequence[Face], checked: Sequence[bool]) -> str:
    """The content of a file, with a mark for each face that is `checked`."""
    content = json.loads(ljson_text(faces, checked=all(checked)))
    for group, is_checked in zip(content["groups"].values(), checked, strict=True):
        if is_checked:
            group["checked"] = True
    return dumps(content) + "\n"


def read_checks(path: Path, count: int) -> list[bool]:
    """For each of the `count` faces that `read_ljson` finds in a file, whether it is checked."""
    with reading(path):
        content = json.loads(path.read_bytes())
        groups = content.get("groups", {})
        if content.get("checked") is True:
            return [True] * count
        # Under other names, the groups' order is not ours, and neither are the marks.
        if list(groups) != [f"face_{number}" for number in range(1, count + 1)]:
            return [False] * count
        return [group.get("checked") is True for group in groups.values()]
