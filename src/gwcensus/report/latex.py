"""The report's tables as LaTeX."""

from collections.abc import Iterator

from gwcensus.report.tables import Cell, Interval, Symbol, Table

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After \\, these two would start its arguments.
    | {"[": "{[}", "*": "{*}"}
)
ROWS_PER_PAGE, COLUMNS_PER_PAGE = 36, 7


def _latex(cell: Cell) -> str:
    """Write one cell, with any text escaped."""
    if isinstance(cell, Interval):
        return f"${cell.median}^{{+{cell.up}}}_{{-{cell.down}}}$"
    return (
        cell.latex if isinstance(cell, Symbol) else cell.translate(_ESCAPES).replace("--", "-{}-")
    )


def to_latex(table: Table, notice: str) -> str:
    """Write a table as floats that need no package, and split it so that each fits a page."""
    return "\n".join(_floats(table, notice))


def _floats(table: Table, notice: str) -> Iterator[str]:
    """Yield the lines of LaTeX for a table, as one float for each page's rows and columns."""
    for left in range(1, len(table.header), COLUMNS_PER_PAGE):
        for top in range(0, len(table.rows), ROWS_PER_PAGE):
            header, *rows = (
                [_latex(cell) for cell in (row[0], *row[left : left + COLUMNS_PER_PAGE])]
                for row in (table.header, *table.rows[top : top + ROWS_PER_PAGE])
            )
            first = (left, top) == (1, 0)
            caption = f"{table.caption if first else 'Continued.'} {notice}".strip()
            yield r"\begin{table*}\centering\renewcommand{\arraystretch}{1.25}"
            yield rf"\caption{{{_latex(caption)}}}" + rf"\label{{tab:{table.name}}}" * first
            yield rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}\hline"
            yield " & ".join(header) + r" \\ \hline"
            yield from (" & ".join(row) + r" \\" for row in rows)
            yield "\\hline\\end{tabular}\n\\end{table*}\n"
