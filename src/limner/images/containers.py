"""Telling a file's format by its first bytes, and the kinds of picture that are not read."""

import os
import re

IMAGE_SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg",
    ".jpf", ".jpg", ".jpx", ".pbm", ".pdf", ".pgm", ".png", ".pnm", ".ppm", ".ptif", ".tif",
    ".tiff", ".webp",
})  # fmt: skip

_UNREAD = {
    "camera raw": ".3fr .arw .cr2 .cr3 .crw .dng .eip .erf .fff .iiq .mos .nef .nrw .orf .pef .raf "
    ".rw2 .sr2 .srw .x3f",
    "Photoshop": ".psd .psb",
    "JPEG XL": ".jxl",
    "JPEG XR": ".jxr .wdp .hdp",
    "DjVu": ".djvu .djv",
    "vector graphics": ".svg .svgz .eps .ps .ai .cdr .emf .wmf",
    "paint program": ".xcf .kra .ora .clip .procreate .afphoto",
    "high dynamic range": ".exr .hdr .pfm",
    "scientific image": ".dcm .fits .czi .ndpi .sid .ecw",
    "old bitmap": ".tga .pcx .pcd .pct .pict .sgi .ras",
}
_UNREAD_KINDS = {suffix: kind for kind, suffixes in _UNREAD.items() for suffix in suffixes.split()}

_SIGNATURE = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)"
    rb"|(?P<PNG>\x89PNG)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])"
    rb"|(?P<WebP>RIFF.{4}WEBP)"
    rb"|(?P<GIF>GIF8[79]a)"
    rb"|(?P<JPEG2000>\0\0\0\x0cjP  |\xff\x4f\xff\x51)"
    rb"|(?P<PDF>%PDF-)"
    rb"|(?P<BMP>BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0)"
    rb"|(?P<PNM>P[1-6]\s+(?:#|\d+\s+\d))"
    rb"|(?P<AVIF>.{4}ftyp(?:.{4})*?avi[fs])"
    rb"|(?P<HEIC>.{4}ftyp(?:hei[cmsx]|hev[cx]|mif1|msf1))",
    re.DOTALL,
)


def container_of(start: bytes) -> str | None:
    """The image format of a file that starts with these (32) bytes, or None."""
    match = _SIGNATURE.match(start[:32])
    return match.lastgroup if match else None


def unread_kind(name: str | os.PathLike[str]) -> str | None:
    """What kind of picture a file is by its suffix, if that is a kind that limner does not read."""
    text = os.fspath(name)
    return _UNREAD_KINDS.get(text[text.rfind(".") :].lower())
