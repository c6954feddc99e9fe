"""The files of one table all have a header, or none has."""

from collections import Counter

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.formats.tabular.grid import Grid


def settle_by_the_others(grids: list[Grid]) -> None:
    """A first row in doubt is data where a file of its width evidently has no header, unless it heads two files."""
    widths = {len(grid.first_row) for grid in grids if grid.first_row and not grid.header_question}
    times = Counter(grid.first_row for grid in grids)
    for grid in grids:
        if grid.header_question and len(grid.first_row) in widths and times[grid.first_row] == 1:
            grid.findings.remove(grid.header_question)


def refuse_unlike_headers(grids: list[Grid]) -> None:
    """Where only some seem to have a header, the first rows of the others must have mostly those names."""
    headed = [grid for grid in grids if not grid.first_row]
    names = {name for grid in headed for name in grid.names}
    for grid in grids if headed else ():
        if 2 * sum(cell.strip() in names for cell in grid.first_row) < len(grid.first_row):
            message = f"Its first row seems to be data, but that of {headed[0].path} a header."
            fix = "Give the table `header_row: 0` if no file has a header. Otherwise make two tables."
            raise Unreadable(Finding("unreadable-table", message, grid.path, fix=fix))
