"""Finding words in text as people type them on a phone: in any case, with or without accents, with curly quotes."""

import re
import unicodedata
from collections.abc import Iterable

_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not split into a base and an accent, and the punctuation that phones put in unasked.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("\u2010\u2013\u2014", "-")
)
_AROUND_WORDS = "\"'.,:;!?"


def fold(text: str) -> str:
    """Return the text in lower case, without accents, and with plain quotes and dashes."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return _ACCENTS.sub("", decomposed).translate(_PLAIN)


def words_of(query: str) -> list[str]:
    """Return the folded words of a query, without the quotes and stops around them."""
    return [word.strip(_AROUND_WORDS) or word for word in fold(query).split()]


def has_all(words: list[str], texts: Iterable[str]) -> bool:
    """Whether each of the folded words is part of one of the texts."""
    if not words:
        return True
    folded = fold("\n".join(texts))
    return all(word in folded for word in words)
