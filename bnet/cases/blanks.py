"""Words that stand for a blank field, such as NA, and where they could be values instead."""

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

_NAMES = ("Na", "Nan")  # sodium, or a person: no program spells a blank in this way
_REGION = re.compile(  # among these, NA is likely to be North America
    r"eur?|europe|emea|apac|apj|asia([ -]pacific)?|latam|(latin|south) america|africa|oceania|intl"
)
_COUNTRY = re.compile(r"(?!NO)[A-Z]{2}")  # among country codes, NA may be Namibia


class BlankWords:
    """Holds the user's settings for such words, and counts those that were taken as blank."""

    def __init__(self, sheet: Sheet, dialect: Dialect) -> None:
        self._header = sheet.header
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)  # by word, then by column
        self._doubts: dict[str, DataError] = {}  # by word
        self._sure: set[str] = set()  # the words that are plainly blanks in some column
        # For each column, whether a word is a blank. A category that the file declares never is.
        self.settled: dict[int, dict[str, bool]] = defaultdict(dict)
        for position, categories in sheet.orders.items():
            self.settled[position] = dict.fromkeys(map(str, categories), False)
        given = [(text, True) for text in dialect.missing]
        given += [(text, False) for text in dialect.not_missing]
        # COLUMN=WORD is applied last, so that it overrides a setting for all columns.
        for text, blank in sorted(given, key=lambda pair: "=" in pair[0]):
            column, _, word = text.rpartition("=")
            everywhere = range(len(sheet.header))
            for position in frames.find_columns(sheet.header, column) if column else everywhere:
                self.settled[position][word.strip()] = blank

    def count(self, position: int, word: str, fields: int) -> None:
        self._counts[word][self._header[position]] += fields

    def judge(self, position: int, word: str, others: Collection[str], place: str) -> None:
        """Note whether a word that was taken as blank could be a value, like the column's `others`.

        `others` is empty for a column of numbers or of a node's states, where there is no doubt.
        Among regions the word is refused at once. Any other doubt waits for `check`.
        """
        among_regions = fold(word) == "na" and any(_REGION.fullmatch(fold(each)) for each in others)
        codes = list(filter(_COUNTRY.fullmatch, others)) if word == "NA" else []
        among_codes = len(codes) > len(others) / 2
        if not (among_regions or among_codes or (others and word in _NAMES)):
            self._sure.add(word)
            return
        setting = quote(f"{self._header[position]}={word}")
        doubt = DataError(
            f"{place} could be a blank, or a value like {listing(others, 3)}: say which "
            f"(--missing {setting} or --not-missing {setting})"
        )
        if among_regions:
            raise doubt
        self._doubts.setdefault(word, doubt)

    def check(self) -> None:
        """Refuse a word in doubt, unless another column shows that it stands for a blank."""
        for word, doubt in self._doubts.items():
            if word not in self._sure:
                raise doubt

    def announce(self) -> None:
        """Log each word that was taken as blank, with how often and in which columns."""
        for word, columns in self._counts.items():
            count = counted(columns.total(), "cell")
            logging.getLogger("bnet").warning(
                f"{quote(word)} is taken as blank in {count} of {listing(columns)}"
            )
