"""Zip files that are sent as they are made, and the data set of checked faces."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from itertools import compress
from pathlib import Path, PurePosixPath

from limner.errors import NoFaceError
from limner.formats.ljson import ljson_text
from limner.formats.sidecar import ljson_path
from limner.formats.table import table_text
from limner.studio.errors import OutsideError
from limner.studio.gallery import Gallery
from limner.studio.labels import LabelFiles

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


def data_set(gallery: Gallery) -> list[Member]:
    """Each work that has a checked face, those faces as LJSON, and a table of the metadata."""
    members: list[Member] = []
    rows = []
    for work in gallery.catalogue.works:
        assert gallery.folder
        try:
            labels = LabelFiles(gallery.folder).read(work.path)
        except OutsideError:
            continue
        if faces := list(compress(labels.faces, labels.checked)):
            name = ljson_path(work.path).name.encode(errors="replace").decode()
            beside = PurePosixPath(work.name).with_name(name)
            members += [(work.name, work.path), (str(beside), ljson_text(faces, checked=True))]
            rows.append({**work.fields, "file": work.name})
    if not rows:
        raise NoFaceError("no face has been marked as checked yet")
    header = list(dict.fromkeys(["file", *(column for row in rows for column in row)]))
    table = table_text(header, ([row.get(column, "") for column in header] for row in rows))
    return [*members, ("metadata.csv", table)]
