"""The sheets of a workbook that has come back, and which table each one is for."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from bnet.errors import ModelError, mistake
from bnet.model.problems import Problems
from bnet.spreadsheet import sheets
from bnet.spreadsheet.cells import Choices, Tab
from bnet.spreadsheet.sheets import Sheet
from bnet.support import files
from bnet.support.text import listing, quote, unknown


def read_tabs(path: Path) -> list[Tab]:
    from bnet.cases.io.workbook import open_book  # which imports pandas

    try:
        with ExitStack() as stack:
            book, _ = open_book(stack, path)
            found = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            options = {"skip_empty_area": False, "preserve_errors": True}
            return [Tab(sheet.name, sheet.to_python(**options)) for sheet in found]
    except Exception as error:  # each library has its own errors for a damaged file
        cause = f"{files.unreadable(error)}. The tables must be in a workbook: xlsx, xls or ods."
        raise mistake(cause) from None


def matched(
    tabs: Sequence[Tab], expected: Sequence[Sheet], problems: Problems
) -> list[tuple[Tab, Sheet]]:
    """Return each tab with the sheet that it is, in the order expected. The rest are notes."""
    headings = Choices([sheet.heading for sheet in expected])
    titles = Choices([sheet.title for sheet in expected])
    found, others = dict[int, Tab](), []
    for tab in tabs:
        texts = list(tab.texts())
        is_ours = not sheets.HELP.isdisjoint(texts)
        by_heading = [headings.find(text) for text in texts[:1]]
        # A tab's name may be left over from another node, and notes may start with a node's name.
        fitting = [p for p in by_heading if p is not None and _may_be(tab, expected[p], is_ours)]
        place = next(iter(fitting), titles.find(tab.name))
        with problems.catch():
            if place is None and is_ours:
                raise tab.mistake(unknown("node", texts[0], [sheet.heading for sheet in expected]))
            if place is None:
                others += [tab.name] if texts else []
            elif found.setdefault(place, tab) is not tab:
                heading, other = expected[place].heading, found[place].name
                raise tab.mistake(f"{quote(heading)} is on {quote(other)} too: delete one")
    if not (found or problems.found):
        raise mistake("no sheet is for one of the model's nodes: start from its own workbook")
    if others:
        logging.getLogger("bnet").warning(f"these sheets are for no node: {listing(others)}")
    return [(found[place], expected[place]) for place in sorted(found)]


def _may_be(tab: Tab, sheet: Sheet, is_ours: bool) -> bool:
    """Whether a tab has the help that we wrote, or else the columns of a sheet."""
    with suppress(ModelError):
        return is_ours or bool(sheet.header and tab.header(sheet.header))
    return False
