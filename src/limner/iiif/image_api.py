"""IIIF Image API 1, 2 and 3: asking a server for no more pixels than are needed."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple
from urllib.parse import urljoin

from limner.errors import FormatError
from limner.iiif.nodes import MALFORMED, api_version, as_list, id_of

# Past this, a server's tiles are too small or too finely scaled to be worth fetching.
MAX_TILES = 64

PixelRect = tuple[int, int, int, int]


class Piece(NamedTuple):
    """One request: the part of the full image that it shows, and the size that will come."""

    url: str
    region: PixelRect
    size: tuple[int, int]


@dataclass(frozen=True)
class ImageService:
    """What an `info.json` promises."""

    base: str
    version: int
    width: int
    height: int
    any_region: bool
    size_forms: frozenset[str]
    max_width: float
    max_height: float
    max_area: float
    sizes: list[tuple[int, int]]
    # Width, height and scale factor.
    tiles: list[tuple[int, int, int]]

    @classmethod
    def from_info(cls, base: str, info: Any) -> "ImageService":
        try:
            return cls._parse(base, info)
        except MALFORMED as error:
            raise FormatError(f"{base}/info.json: not a IIIF image description") from error

    @classmethod
    def _parse(cls, base: str, info: Any) -> "ImageService":
        version = api_version(info)
        tiles = as_list(info.get("tiles"))
        if width := info.get("tile_width"):  # version 1
            height = info.get("tile_height", width)
            tiles.append(
                {"width": width, "height": height, "scaleFactors": info.get("scale_factors")}
            )
        profiles = as_list(info.get("profile"))
        # Version 2 keeps its limits and features in the profile, version 3 at the top.
        facts = dict(info)
        for profile in profiles:
            facts.update(profile if isinstance(profile, dict) else {})
        features = {*as_list(facts.get("supports")), *as_list(facts.get("extraFeatures"))}
        if any(level in str(profiles[:1]) for level in ("level1", "level2")):
            features |= {"regionByPx", "sizeByW"} | ({"sizeByWh"} if version == 3 else set())
        max_width = _count(facts["maxWidth"]) if facts.get("maxWidth") else math.inf
        return cls(
            urljoin(f"{base}/info.json", id_of(info) or base)
            .removesuffix("/info.json")
            .rstrip("/"),
            version,
            _count(info["width"]),
            _count(info["height"]),
            "regionByPx" in features,
            frozenset(features & {"sizeByW", "sizeByWh"}),
            max_width,
            _count(facts["maxHeight"]) if facts.get("maxHeight") else max_width,
            _count(facts["maxArea"]) if facts.get("maxArea") else math.inf,
            sorted((_count(one["width"]), _count(one["height"])) for one in info.get("sizes", [])),
            [
                (_count(tile["width"]), _count(tile.get("height", tile["width"])), _count(factor))
                for tile in tiles
                for factor in as_list(tile.get("scaleFactors"))
            ],
        )

    @property
    def largest_url(self) -> str:
        return self._largest().url

    def plan(self, region: PixelRect, scale: float) -> list[Piece]:
        """The requests that cover `region` at `scale` times full size, or as near as there is.

        Several pieces are tiles, row by row. Pieces may show more than was asked for.
        """
        whole = (0, 0, self.width, self.height)
        scale = min(scale, 1.0)
        if self.size_forms and (self.any_region or region == whole):
            return [self._scaled(region, scale)]
        # A level 0 server has only what it lists, and its largest size.
        offers = [[self._piece(whole, size, listed=True)] for size in self.sizes]
        offers += filter(None, (self._tiles(region, *tile) for tile in self.tiles))
        offers.append([self._scaled(whole, scale) if self.size_forms else self._largest()])

        def shortfall_and_cost(pieces: list[Piece]) -> tuple[float, int]:
            offered = pieces[0].size[0] / pieces[0].region[2]
            return max(0.8 * scale - offered, 0), sum(math.prod(one.size) for one in pieces)

        return min(offers, key=shortfall_and_cost)

    def _fitting(self, width: int, height: int, scale: float) -> tuple[int, int]:
        """The size of a region at `scale`, or at the largest scale that the limits allow."""

        def too_large(new_width: int) -> bool:
            # Given only a width, a server may round the height up.
            tallest = -(-height * new_width // width)
            return tallest > self.max_height or new_width * tallest > self.max_area

        widths = range(1, int(min(width * scale + 1e-6, self.max_width)) + 1)
        new_width = max(bisect_left(widths, True, key=too_large), 1)
        return new_width, int(min(max(round(height * new_width / width), 1), self.max_height))

    def _scaled(self, region: PixelRect, scale: float) -> Piece:
        return self._piece(region, self._fitting(*region[2:], scale), listed=False)

    def _largest(self) -> Piece:
        whole, size = (0, 0, self.width, self.height), self._fitting(self.width, self.height, 1)
        word = "full" if self.version < 3 and size == whole[2:] else "max"
        return Piece(self._url("full", word), whole, size)

    def _piece(self, region: PixelRect, size: tuple[int, int], *, listed: bool) -> Piece:
        """A request in the canonical syntax, the only one that a static server has."""
        whole = region == (0, 0, self.width, self.height)
        if listed:
            both = self.version == 3
        else:
            both = "sizeByW" not in self.size_forms or (
                self.version == 3 and "sizeByWh" in self.size_forms
            )
        where = "full" if whole else ",".join(map(str, region))
        return Piece(self._url(where, f"{size[0]},{size[1] if both else ''}"), region, size)

    def _url(self, region: str, size: str) -> str:
        return f"{self.base}/{region}/{size}/0/{'native' if self.version == 1 else 'default'}.jpg"

    def _tiles(self, region: PixelRect, width: int, height: int, factor: int) -> list[Piece]:
        x, y, w, h = region
        across, down = width * factor, height * factor
        lefts, tops = range(x - x % across, x + w, across), range(y - y % down, y + h, down)
        if len(lefts) * len(tops) > MAX_TILES:
            return []
        pieces = []
        for top, left in product(tops, lefts):
            extent = min(across, self.width - left), min(down, self.height - top)
            size = -(-extent[0] // factor), -(-extent[1] // factor)
            pieces.append(self._piece((left, top, *extent), size, listed=True))
        return pieces


def _count(value: Any) -> int:
    if not 0 < (count := int(value)) < 1e15:
        raise ValueError(value)
    return count
