"""Markdown tables, as the benchmarks print them."""

import math


def table(title, header, rows):
    """A titled table. Floats get two decimals, and what is undefined a dash."""

    def cell(value):
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return "-"
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    lines = [header, ["---"] * len(header), *rows]
    body = "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
    return f"### {title}\n\n{body}\n"
