"""Zip files that are sent as they are made, and the data set of checked faces."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from limner.errors import LimnerError, NoFaceError
from limner.face import Face
from limner.files import printable
from limner.formats.ljson import ljson_text
from limner.formats.sidecar import ljson_path
from limner.formats.table import table_text
from limner.studio.errors import GoneError
from limner.studio.gallery import Gallery
from limner.studio.labels import record_of

# A name in the archive, and the content or the file that it holds.
Member = tuple[str, str | bytes | Path]
_CHUNK = 1 << 20


class _Pipe(io.RawIOBase):
    """A file that cannot seek, and that gives up what has been written to it."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def take(self) -> bytes:
        data, self._written = bytes(self._written), bytearray()
        return data


def zipped(members: Iterable[Member]) -> Iterator[bytes]:
    """The bytes of a zip file, in constant memory."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, content in members:
            if not isinstance(content, Path):
                archive.writestr(name, content, zipfile.ZIP_DEFLATED)
                continue
            about = zipfile.ZipInfo.from_file(content, name, strict_timestamps=False)
            with content.open("rb") as file, archive.open(about, "w") as member:
                while chunk := file.read(_CHUNK):
                    member.write(chunk)
                    yield pipe.take()
    yield pipe.take()


def data_set(gallery: Gallery) -> tuple[list[Member], list[str]]:
    """Each work that has a checked face, those faces as LJSON, and a table of the metadata.

    Also gives the names of such works whose image has gone.
    """
    members: dict[str, str | Path] = {}
    rows, missing = [], []
    for known in [*gallery.works.values(), *gallery.gone.values()]:
        try:
            item = gallery.item(known.id)
            assert gallery.folder and item.work
            found = gallery.labels(item).faces if gallery.folder.sidecars(item.work) else ()
        except (LimnerError, OSError):
            missing += [known.name] * bool(known.labels and _checked(known.labels.faces))
            continue
        if faces := _checked(found):
            work = item.work
            image = PurePosixPath(printable(work.path.relative_to(gallery.folder.root).as_posix()))
            beside = image.with_name(printable(ljson_path(work.path, page=work.page).name))
            rows += [{**work.fields, "file": str(image)}] * (str(image) not in members)
            members |= {str(image): work.path, str(beside): ljson_text(record_of(work, faces))}
    if missing and not rows:
        raise GoneError(f"the image of each checked face has gone: {', '.join(missing)}")
    if not rows:
        raise NoFaceError("no face has been marked as checked yet")
    header = list(dict.fromkeys(["file", *(column for row in rows for column in row)]))
    table = table_text(header, ([row.get(column, "") for column in header] for row in rows))
    return [*members.items(), ("metadata.csv", table)], missing


def _checked(faces: Iterable[Face]) -> list[Face]:
    return [face for face in faces if face.status == "checked"]
