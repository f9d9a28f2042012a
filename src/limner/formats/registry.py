"""Every format by name: the one way to read and write records."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TextIO, get_args

from limner.errors import FormatError, UsageError, reason_of
from limner.files import StrPath, atomic_path, write_atomically
from limner.formats import FormatName, coco, csv, cvat, dlib, iiif, jsonl, label_studio, wflw
from limner.formats.folder import Files, common_root, label_files, write_folder
from limner.formats.frames import fitted, sized
from limner.formats.ljson import ljson_text
from limner.formats.locating import located
from limner.formats.names import relative_name
from limner.formats.parsing import reading
from limner.formats.pts import pts_texts
from limner.formats.record import Record
from limner.formats.sidecar import image_of, is_ljson, paged, read_files, sidecar_paths
from limner.outputs import Outputs


@dataclass(frozen=True)
class LabelSource:
    """A file to read. `images` and `origin` are as in `read_records`."""

    path: Path
    images: Path | None = None
    origin: int = 1


@dataclass(frozen=True)
class LabelTarget:
    """A file to write, at `path`.

    Attributes:
        name: gives an image's name in the file, for the formats that name them from their folder.
        address, base_url: the path by which a manifest names itself, and where that is served.
    """

    path: Path
    name: Callable[[str], str]
    address: str
    base_url: str

    def named(self, record: Record) -> Record:
        return replace(record, image=self.name(record.image))


Reader = Callable[[LabelSource], Iterator[Record]]
Writer = Callable[[Iterable[Record], LabelTarget], None]


@dataclass(frozen=True)
class Format:
    """All that limner knows of a format.

    Attributes:
        sniff: a pattern that shows the format in a file's first 64 kB.
        read: gives records whose images are located, but whose points are still to be `fitted`.
        write: for a format of one file.
        files: for a format with files for each image: those of a record, from their stem and a
            base URL.
    """

    name: str
    suffixes: tuple[str, ...]
    sniff: str | None
    read: Reader
    write: Writer | None = None
    files: Callable[[Record, str, str], Files] | None = None

    @property
    def folder(self) -> bool:
        """Whether it is written as a folder."""
        return self.files is not None


def _locating(
    read: Callable[[Path], Iterator[Record]],
    subfolders: Callable[[Path], Iterable[str]] = lambda path: (),
    *,
    as_typed: bool = False,
) -> Reader:
    """The reader of a format whose records name their images."""

    def reader(source: LabelSource) -> Iterator[Record]:
        below = list(subfolders(source.path))

        def locate(record: Record) -> Record:
            with reading(source.path):
                return located(
                    record, source.path, source.images, subfolders=below, as_typed=as_typed
                )

        return map(locate, read(source.path))

    return reader


def _read_sidecar(source: LabelSource) -> Iterator[Record]:
    path = source.path
    image, page = image_of(path, source.images)
    return iter([read_files([path], image, page, source.origin)])


def _text(write: Callable[[Iterable[Record], TextIO, LabelTarget], None]) -> Writer:
    """The writer of a format that is one text file."""

    def writer(records: Iterable[Record], to: LabelTarget) -> None:
        with atomic_path(to.path) as new, new.open("w", encoding="utf-8", newline="\n") as file:
            write(records, file, to)

    return writer


def _write_csv(records: Iterable[Record], to: LabelTarget) -> None:
    named = (each if Path(each.image).is_absolute() else to.named(each) for each in records)
    csv.write_csv(named, to.path)


_read_iiif = _locating(iiif.read_iiif, as_typed=True)


def _write_coco(records: Iterable[Record], file: TextIO, to: LabelTarget) -> None:
    coco.write_coco(map(to.named, map(sized, records)), file, to.path.parent)


def _write_manifest(records: Iterable[Record], file: TextIO, to: LabelTarget) -> None:
    iiif.write_manifest(map(sized, records), file, to.address, to.base_url)


# In the order in which they are sniffed: the most telling signs first.
_ALL = (
    Format(
        "jsonl",
        (".jsonl", ".ndjson"),
        r'\A[^[{]{0,9}\{(?:\s*"image"|[^[]*"faces")\s*:',
        lambda source: jsonl.read_jsonl(source.path, source.images),
        _text(lambda records, file, to: jsonl.write_jsonl(records, file, to.path.parent)),
    ),
    Format(
        "iiif",
        (),
        r'iiif\.io/api/presentation/\d/context|"AnnotationPage"',
        _read_iiif,
        files=lambda record, stem, url: {Path(f"{stem}.json"): iiif.page_text(sized(record), url)},
    ),
    Format("manifest", (), None, _read_iiif, _text(_write_manifest)),
    Format(
        "label-studio",
        (),
        r'"(?:keypointlabels|rectanglelabels|from_name)"\s*:',
        lambda source: label_studio.read_label_studio(source.path, source.images),
    ),
    Format(
        "coco",
        (".json",),
        r'"(?:images|annotations|categories|image_id)"\s*:',
        _locating(coco.read_coco, coco.image_folders),
        _text(_write_coco),
    ),
    Format(
        "ljson",
        (".ljson",),
        r'"(?:landmarks|groups)"\s*:',
        _read_sidecar,
        files=lambda record, stem, _: {Path(f"{stem}.ljson"): ljson_text(record)},
    ),
    Format(
        "dlib",
        (".xml",),
        r"<dataset",
        _locating(dlib.read_dlib),
        _text(lambda records, file, to: dlib.write_dlib(records, file, to.name)),
    ),
    Format(
        "cvat", (), r"<annotations[\s>]", lambda source: cvat.read_cvat(source.path, source.images)
    ),
    Format(
        "pts",
        (".pts",),
        r"n_points\s*:",
        _read_sidecar,
        files=lambda record, stem, _: pts_texts(record, stem),
    ),
    Format(
        "wflw",
        (),
        r"\A\W{0,9}?(?:[-\d.e+]+[ \t]+){196}",
        _locating(wflw.read_wflw, lambda path: wflw.IMAGE_FOLDERS),
    ),
    Format("csv", (".csv", ".tsv", ".xlsx"), r"(?i)\bx_?0\b", _locating(csv.read_csv), _write_csv),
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

    source = LabelSource(Path(path), None if images is None else Path(images), origin)
    return map(fit, read_unfitted(source, format))


def read_unfitted(source: LabelSource, format: str | None = None) -> Iterator[Record]:
    """`read_records`, with the points as the file gives them."""
    if source.path.is_dir():
        return _read_folder(source)
    if not source.path.exists():
        raise FormatError(f"{source.path}: no such file or folder")
    if not (format := format or format_of(source.path)):
        raise FormatError(f"{source.path}: not a label file in any of {', '.join(READABLE)}")
    return check_format(format, READABLE).read(source)


def exported_files(folder: Path) -> list[Path]:
    """The label files of a folder that CVAT exported."""
    files = [folder / "annotations.xml", *sorted(folder.glob("annotations/person_keypoints*.json"))]
    return [file for file in files if file.is_file()]


def _read_folder(source: LabelSource) -> Iterator[Record]:
    """By the labels, not the images, so that none is lost when its image is elsewhere."""
    folder, read = source.path, set[Path]()
    for file in exported_files(folder):
        yield from read_unfitted(replace(source, path=file))
    for file in label_files(folder):
        if file.suffix.lower() == ".json":
            if format_of(file) == "iiif":
                yield from _read_iiif(replace(source, path=file))
        elif file not in read:
            home = (source.images or folder) / file.parent.relative_to(folder)
            image, page = image_of(file, home)
            paths = sidecar_paths(image, page=page, folder=file.parent)
            if file not in paths:
                if paths and is_ljson(paths[0]):  # a correction outranks it
                    continue
                image, page, paths = str(home / file.stem), None, [file]
            read.update(paths)
            yield read_files(paths, image, page, source.origin)


def write_records(
    records: Iterable[Record],
    path: StrPath,
    format: FormatName | None = None,
    *,
    root: StrPath | None = None,
    force: bool = False,
    base_url: str = iiif.DEFAULT_BASE_URL,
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
    if not chosen.folder:
        return write_file(records, path, chosen.name, base_url=base_url)
    if root is None:
        root = common_root(records := list(records))
    fill_folder(records, path, chosen.name, root, base_url, Outputs(force=force), write_atomically)


def choose_format(output: Path, format: str | None) -> Format:
    """The format to write: the one that is named, else that of the output's suffix."""
    if not (format := format or format_named_by(output)):
        raise UsageError(f"choose a format for {output}: one of {', '.join(FORMATS)}")
    return check_format(format)


def write_file(
    records: Iterable[Record],
    path: Path,
    format: str,
    *,
    name: Callable[[str], str] | None = None,
    address: str | None = None,
    base_url: str = iiif.DEFAULT_BASE_URL,
) -> None:
    """Write a format of one file. `name` and `address` are as in `LabelTarget`."""
    if (write := check_format(format).write) is None:
        raise UsageError(f"{format} is written to a folder")
    name = name or partial(relative_name, folder=path.parent)
    write(records, LabelTarget(path, name, address or str(path), base_url))


def fill_folder(
    records: Iterable[Record],
    folder: Path,
    format: str,
    root: StrPath | None,
    base_url: str,
    outputs: Outputs,
    write: Callable[[Path, str], None],
) -> None:
    """`write` the files of a format that has some for each image, where `outputs` allows."""
    write_folder(
        records,
        folder,
        partial(record_files, format=format, base_url=base_url),
        root=None if root is None else Path(root),
        numbered=format == "pts",
        outputs=outputs,
        write=write,
    )


def record_files(
    record: Record, stem: Path, format: str, *, base_url: str = iiif.DEFAULT_BASE_URL
) -> Files:
    """The path and content of each of a record's files; `stem` gains page, number and suffix."""
    files = check_format(format).files
    if files is None or record.error is not None:
        return {}
    return files(record, paged(str(stem), record.page), base_url)
