"""Every format by name: the one way to read and write records."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from limner.errors import FormatError, UsageError, reason_of
from limner.files import StrPath, write_atomically
from limner.formats import FormatName, coco, csv, cvat, dlib, iiif, jsonl, label_studio, wflw
from limner.formats.folder import Files, common_root, label_files, write_folder
from limner.formats.frames import fitted
from limner.formats.ljson import ljson_text
from limner.formats.parsing import reading
from limner.formats.pts import pts_texts
from limner.formats.record import Record
from limner.formats.sidecar import image_of, is_ljson, paged, read_files, sidecar_paths
from limner.formats.target import DEFAULT_BASE_URL, LabelTarget
from limner.outputs import Outputs


@dataclass(frozen=True)
class Format:
    """All that limner knows of a format.

    Attributes:
        sniff: a pattern that shows the format in a file's first 64 kB.
        read: from a file and the folder of its images, if that is known, records whose points are
            still to be `fitted`. None for a file that lies beside its image.
        write: for a format of one file.
        files: for a format with files for each image: those of a record, from their stem and a
            base URL.
    """

    name: str
    suffixes: tuple[str, ...]
    sniff: str | None
    read: Callable[[Path, Path | None], Iterator[Record]] | None
    write: Callable[[Iterable[Record], LabelTarget], None] | None = None
    files: Callable[[Record, str, str], Files] | None = None

    @property
    def folder(self) -> bool:
        """Whether it is written as a folder."""
        return self.files is not None

    def files_of(self, record: Record, stem: Path, base_url: str = DEFAULT_BASE_URL) -> Files:
        """The path and content of each of a record's files; `stem` gains page, number, suffix."""
        if self.files is None or record.error is not None:
            return {}
        return self.files(record, paged(str(stem), record.page), base_url)


# In the order in which they are sniffed: the most telling signs first.
_ALL = (
    Format(
        "jsonl",
        (".jsonl", ".ndjson"),
        r'\A[^[{]{0,9}\{(?:\s*"image"|[^[]*"faces")\s*:',
        jsonl.read_jsonl,
        jsonl.write_jsonl,
    ),
    Format(
        "iiif",
        (),
        r'iiif\.io/api/presentation/\d/context|"AnnotationPage"',
        iiif.read_iiif,
        files=lambda record, stem, url: {Path(f"{stem}.json"): iiif.page_text(record, url)},
    ),
    Format("manifest", (), None, iiif.read_iiif, iiif.write_manifest),
    Format(
        "label-studio",
        (),
        r'"(?:keypointlabels|rectanglelabels|from_name)"\s*:',
        label_studio.read_label_studio,
    ),
    Format(
        "coco",
        (".json",),
        r'"(?:images|annotations|categories|image_id)"\s*:',
        coco.read_coco,
        coco.write_coco,
    ),
    Format(
        "ljson",
        (".ljson",),
        r'"(?:landmarks|groups)"\s*:',
        None,
        files=lambda record, stem, _: {Path(f"{stem}.ljson"): ljson_text(record)},
    ),
    Format("dlib", (".xml",), r"<dataset", dlib.read_dlib, dlib.write_dlib),
    Format("cvat", (), r"<annotations[\s>]", cvat.read_cvat),
    Format("pts", (".pts",), r"n_points\s*:", None, files=lambda r, stem, _: pts_texts(r, stem)),
    Format("wflw", (), r"\A\W{0,9}?(?:[-\d.e+]+[ \t]+){196}", wflw.read_wflw),
    Format("csv", (".csv", ".tsv", ".xlsx"), r"(?i)\bx_?0\b", csv.read_csv, csv.write_csv),
)
READABLE = {format.name: format for format in _ALL}
FORMATS = {name: READABLE[name] for name in get_args(FormatName)}
# Several formats share these, so the content decides.
_SHARED_SUFFIXES = (".json", ".xml")


def format_named_by(path: Path) -> str | None:
    """The format that a path's suffix stands for."""
    return next((name for name, f in FORMATS.items() if path.suffix.lower() in f.suffixes), None)


def format_of(path: StrPath) -> str | None:
    """A file's format: by its suffix or, where that is shared or unknown, by its content."""
    path = Path(path)
    named = format_named_by(path)
    if (named and path.suffix.lower() not in _SHARED_SUFFIXES) or not path.is_file():
        return named
    with path.open("rb") as file:
        start = file.read(1 << 16).replace(b"\0", b"").decode("latin-1")
    return next((f.name for f in _ALL if f.sniff and re.search(f.sniff, start)), named)


def check_format(format: str, known: dict[str, Format] = FORMATS) -> Format:
    """The format of this name, among those that limner writes unless `known` are others."""
    if format not in known:
        raise UsageError(f"there is no format {format!r}: choose one of {', '.join(known)}")
    return known[format]


def read_records(
    path: StrPath,
    format: str | None = None,
    *,
    origin: int = 1,
    images: StrPath | None = None,
    strict: bool = True,
) -> Iterator[Record]:
    """The records in a file, or in a folder of files for each image.

    The paths of their images are as seen from the current folder, and their points lie on those
    images as they are now: scaled, if an image is the same picture at another size.

    Args:
        origin: the coordinate of the first pixel in a `.pts` file.
        images: the folder that the images' names start from, if it is not the file's own.
        strict: where the points cannot be their image's, raise; else give a record with an `error`.
    """

    def fit(record: Record) -> Record:
        try:
            with reading(path):
                return fitted(record)
        except FormatError as error:
            if strict:
                raise
            return Record(record.image, error=reason_of(error, path), page=record.page)

    return map(fit, read_unfitted(Path(path), format, origin=origin, images=images))


def read_unfitted(
    path: Path, format: str | None = None, *, origin: int = 1, images: StrPath | None = None
) -> Iterator[Record]:
    """`read_records`, with the points as the file gives them."""
    images = None if images is None else Path(images)
    if path.is_dir():
        return _read_folder(path, images, origin)
    if not path.exists():
        raise FormatError(f"{path}: no such file or folder")
    if not (format := format or format_of(path)):
        raise FormatError(f"{path}: not a label file in any of {', '.join(READABLE)}")
    if read := check_format(format, READABLE).read:
        return read(path, images)
    return iter([read_files([path], *image_of(path, images), origin)])


def exported_files(folder: Path) -> list[Path]:
    """The label files of a folder that CVAT exported."""
    files = [folder / "annotations.xml", *sorted(folder.glob("annotations/person_keypoints*.json"))]
    return [file for file in files if file.is_file()]


def _read_folder(folder: Path, images: Path | None, origin: int) -> Iterator[Record]:
    """By the labels, not the images, so that none is lost when its image is elsewhere."""
    read = set[Path]()
    for file in exported_files(folder):
        yield from read_unfitted(file, images=images)
    for file in label_files(folder):
        if file.suffix.lower() == ".json":
            if format_of(file) == "iiif":
                yield from iiif.read_iiif(file, images)
        elif file not in read:
            home = (images or folder) / file.parent.relative_to(folder)
            image, page = image_of(file, home)
            paths = sidecar_paths(image, page=page, folder=file.parent)
            if file not in paths:
                if paths and is_ljson(paths[0]):  # a correction outranks it
                    continue
                image, page, paths = str(home / file.stem), None, [file]
            read.update(paths)
            yield read_files(paths, image, page, origin)


def write_records(
    records: Iterable[Record],
    path: StrPath,
    format: FormatName | None = None,
    *,
    root: StrPath | None = None,
    force: bool = False,
    base_url: str = DEFAULT_BASE_URL,
) -> None:
    """Write records, one at a time: to one file, which is replaced atomically, or to a folder.

    Args:
        format: by default, the one that the path's suffix names.
        root: for a folder: the one whose layout is mirrored. Without it, the records are first
            gathered, to find the deepest folder that holds all their images.
        force: for a folder: replace files that exist and differ.
        base_url: for IIIF: the address at which the current folder is served.
    """
    path = Path(path)
    chosen = choose_format(path, format)
    if chosen.write:
        return chosen.write(records, LabelTarget(path, base_url))
    if root is None:
        root = common_root(records := list(records))
    files_of, outputs = partial(chosen.files_of, base_url=base_url), Outputs(force=force)
    write_folder(records, path, files_of, root, chosen.name == "pts", outputs, write_atomically)


def choose_format(output: Path, format: str | None) -> Format:
    """The format to write: the one that is named, else that of the output's suffix."""
    if not (format := format or format_named_by(output)):
        raise UsageError(f"choose a format for {output}: one of {', '.join(FORMATS)}")
    return check_format(format)
