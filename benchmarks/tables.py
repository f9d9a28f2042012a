"""Markdown tables, as the benchmarks print them."""

import math
import re


def table(title, header, rows):
    """A titled table. Floats get two decimals, and what is undefined a dash."""

    def cell(value):
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return "-"
        return f"{value:.2f}" if isinstance(value, float) else str(value)

    lines = [header, ["---"] * len(header), *rows]
    body = "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
    return f"### {title}\n\n{body}\n"


def publish(text, page):
    """Print a `table`; if `page` is given, put it there in place of the table of that title."""
    print(text, flush=True)
    if page:
        heading = re.escape(text.partition("\n")[0])
        old = rf"^{heading}\n\n(?:\|.*\n)+"
        content, count = re.subn(old, lambda _: text, page.read_text("utf-8"), flags=re.MULTILINE)
        if count != 1:
            raise SystemExit(f"{page} has {count} tables under {text.splitlines()[0]}")
        page.write_text(content, "utf-8")
