"""Writing the tables, pictures and figures of the commands that study a collection."""

from pathlib import Path
from typing import TYPE_CHECKING

from limner.errors import UsageError
from limner.outputs import Outputs

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure

    from limner.study.tables import Table


def plan(
    *,
    force: bool,
    picture: Path | None = None,
    figure: Path | None = None,
    table: Path | None = None,
    file: Path | None = None,
) -> Outputs:
    """A command's outputs, once it is sure that these can be written."""
    if picture:
        from limner.images import check_image_path

        check_image_path(picture)
    if table and table.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise UsageError(f"{table}: a table is written as .csv, .tsv or .xlsx")
    if figure:
        from limner.drawing.figures import figure_format

        figure_format(figure)
    paths = [path for path in (picture, figure, table, file) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise UsageError("each output needs a name of its own")
    outputs = Outputs(force=force)
    outputs.check(*paths)
    return outputs


def write_rows(outputs: Outputs, path: Path, table: "Table") -> None:
    from limner.formats.table import write_table

    with outputs.writing(path) as temporary:
        write_table(temporary, *table)


def write_picture(outputs: Outputs, path: Path, pixels: "np.ndarray") -> None:
    from limner.images import encode_image

    outputs.write(path, encode_image(pixels, path.suffix))


def write_figure(outputs: Outputs, path: Path, figure: "Figure") -> None:
    from limner.drawing.figures import encode_figure, figure_format

    outputs.write(path, encode_figure(figure, figure_format(path)))
