"""Words that stand for a blank cell, such as NA, and where they could be values instead."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection

from bnet.cases import frames
from bnet.cases.io.sheet import Sheet
from bnet.cases.request import Dialect
from bnet.errors import DataError
from bnet.support.text import counted, fold, listing, quote

_NAMES = ("Na", "Nan")  # sodium, or a person. No program writes a blank so.
_REGION = re.compile(  # beside which NA is North America
    r"eur?|europe|emea|apac|apj|asia([ -]pacific)?|latam|(latin|south) america|africa|oceania|intl"
)
_CODE = re.compile(r"(?!NO)[A-Z]{2}")  # of a country, say, beside which NA is Namibia


class BlankWords:
    """What the user has said of such words, and a count of those that were taken as blank."""

    def __init__(self, sheet: Sheet, dialect: Dialect) -> None:
        self._header = sheet.header
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)  # by word, then by column
        self._doubts: dict[str, DataError] = {}  # by word
        self._sure: set[str] = set()  # the words that are plainly blanks in some column
        # For each column, whether a word is a blank. A category that the file declares is none.
        self.settled: dict[int, dict[str, bool]] = defaultdict(dict)
        for position, categories in sheet.orders.items():
            self.settled[position] = dict.fromkeys(map(str, categories), False)
        given = [(text, True) for text in dialect.missing]
        given += [(text, False) for text in dialect.not_missing]
        for text, blank in sorted(given, key=lambda pair: "=" in pair[0]):  # a column's own last
            column, _, word = text.rpartition("=")
            everywhere = range(len(sheet.header))
            for position in frames.find_columns(sheet.header, column) if column else everywhere:
                self.settled[position][word.strip()] = blank

    def count(self, position: int, word: str, cells: int) -> None:
        self._counts[word][self._header[position]] += cells

    def judge(self, position: int, word: str, others: Collection[str], place: str) -> None:
        """Note whether a word could be a value like the `others` of a column with no states."""
        regional = fold(word) == "na" and any(_REGION.fullmatch(fold(each)) for each in others)
        coded = word == "NA" and 2 * sum(bool(_CODE.fullmatch(o)) for o in others) > len(others)
        if not (regional or coded or (others and word in _NAMES)):
            self._sure.add(word)
            return
        setting = quote(f"{self._header[position]}={word}")
        doubt = DataError(
            f"{place} could be a blank, or a value like {listing(others, 3)}: say which "
            f"(--missing {setting} or --not-missing {setting})"
        )
        if regional:
            raise doubt
        self._doubts.setdefault(word, doubt)

    def check(self) -> None:
        """A word in doubt is a blank if other columns show that the file writes its blanks so."""
        for word, doubt in self._doubts.items():
            if word not in self._sure:
                raise doubt

    def announce(self) -> None:
        for word, columns in self._counts.items():
            cells = counted(columns.total(), "cell")
            logging.getLogger("bnet").warning(
                f"{quote(word)} is taken as blank in {cells} of {listing(columns)}"
            )
