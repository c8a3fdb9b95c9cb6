"""Which sign divides a file's lines into cells."""

import csv
from collections.abc import Callable, Sequence


def separator_of(lines: Sequence[str], among: str, *signs: Callable[[list[str]], object]) -> str:
    """The one under which most lines have cells that show the first sign. Later signs break a tie, then the order."""

    def evidence(separator: str) -> list[int]:
        rows = [cells_in(line, separator) for line in lines]
        return [sum(bool(sign(cells)) for cells in rows if cells) for sign in signs]

    return max(among, key=evidence)


def cells_in(line: str, separator: str) -> list[str]:
    """Up to the last that is not empty. A space as the separator stands for a tab in a line that has any."""
    if separator == "\t" or (separator == " " and "\t" in line.rstrip()):
        cells = line.split("\t")
    elif separator == " ":
        cells = [*filter(None, line.rstrip("\t").split(" "))]
        if line.startswith(" ") and len(cells) == 1:  # the first cell is a space
            cells.insert(0, "")
    elif '"' not in line or len(line) >= csv.field_size_limit():
        cells = line.split(separator)
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # a line break in a cell that is quoted only under another separator
            cells = [line]
    cells = [cell.strip(" ") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
