"""The ways in which a mistyped name differs from the real one. Each function takes the mistyped one first."""

import re
from difflib import SequenceMatcher
from posixpath import commonprefix, splitext

from lenses.dead_path.extensions import IMAGES, MARKDOWN

_INTERCHANGEABLE_EXTENSIONS = (
    {"", *MARKDOWN, ".rst", ".txt", ".adoc"},
    set(IMAGES),
    {".yml", ".yaml"},
    {".js", ".mjs", ".cjs"},
)
_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d-.*?(?<=-)")
_ORDERING_NUMBER = re.compile(r"^\d+[-_.]")
_MISTYPED_MD = re.compile(r"\.(m|d|dm|nd|ms|mf|mdd|md\d)?")
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d+")
_FEWEST_WORDS_OF_LONG_NAME = 3
_SHORTEST_MISSPELT_WORD = 5  # Shorter words that differ by a letter are different words, as language codes are.
_LANGUAGE_CODE_LENGTH = 2
_LEAST_LIKENESS = 0.7


def differs_in_extension(name: str, real: str) -> bool:
    """Whether the names are the same but for case and an extension of the same family, as `.yml` and `.yaml` are."""
    stem, extension = splitext(name.lower())
    real_stem, real_extension = splitext(real.lower())
    return stem == real_stem and any({extension, real_extension} <= family for family in _INTERCHANGEABLE_EXTENSIONS)


def is_similar(name: str, real: str) -> bool:
    """Whether the names differ only in separators, a date or a number in front, or one letter of a long word."""
    if _DATED_NAME.match(real) and not name[:1].isdigit() and real.endswith(f"-{name}"):
        after_date = real[len("YYYY-MM-DD-") :]
        return after_date == name or any(character.isdigit() for character in name)
    if is_respelt(name, real) or _ORDERING_NUMBER.sub("", real) == name:
        return True
    difference = _only_difference(_words(name), _words(real))
    return difference is not None and (_is_misspelt(*difference) or _differs_in_number(*difference))


def is_respelt(name: str, real: str) -> bool:
    """Whether the names differ only in case and separators. Numbers must stay apart: `1-2` is not `12`."""
    letters = "".join(_words(name))
    return bool(letters) and letters == "".join(_words(real)) and _NUMBER.findall(name) == _NUMBER.findall(real)


def lacks_a_word(name: str, real: str) -> bool:
    """Whether a long name lacks one word from the middle. A word at either end tends to name another subject."""
    stem, extension = splitext(name)
    real_stem, real_extension = splitext(real)
    words = _words(stem)
    if extension != real_extension or len(words) < _FEWEST_WORDS_OF_LONG_NAME:
        return False
    real_words = _words(real_stem)
    for index in range(1, len(real_words) - 1):
        if real_words[index].isalpha() and real_words[:index] + real_words[index + 1 :] == words:
            return True
    return False


def mistypes_md(name: str, real: str) -> bool:
    """Whether the name is that of a Markdown file with a slip in its extension, as `design.nd` is."""
    stem, extension = splitext(name)
    return real == f"{stem}.md" and _MISTYPED_MD.fullmatch(extension) is not None


def is_named_by(text: str, real: str) -> bool:
    """Whether a link's text ends in a file's name of several words. A single word may match by chance."""
    stem = splitext(real)[0]
    words = _words(stem)
    return len(words) > 1 and (is_respelt(text, stem) or _words(text)[-len(words) :] == words)


def is_roughly_alike(name: str, real: str) -> bool:
    """Whether the names share most of their letters. That is too little to repair a link by itself."""
    matcher = SequenceMatcher(a=splitext(name)[0], b=splitext(real)[0])
    has_language = any(len(word) <= _LANGUAGE_CODE_LENGTH for word in set(_words(name)) ^ set(_words(real)))
    return not has_language and _NUMBER.findall(name) == _NUMBER.findall(real) and matcher.ratio() >= _LEAST_LIKENESS


def is_cut_short(name: str, real: str) -> bool:
    """Whether a long word lacks its last two letters or its `ing`, as `actio.md` and `filter.md` do."""
    difference = _only_difference(_words(name), _words(real))
    if difference is None:
        return False
    word, real_word = difference
    is_its_start = word in (real_word[:-2], real_word.removesuffix("ing"))
    return len(word) >= _SHORTEST_MISSPELT_WORD and real_word.isalpha() and is_its_start


def differs_in_one_folder(path: str, real_path: str) -> bool:
    """Whether two paths to one name differ only in a folder that is respelt, misspelt or short of a letter."""
    difference = _only_difference(path.split("/"), real_path.split("/"))
    if difference is None:
        return False
    folder, real = difference
    if is_similar(folder, real):
        return True
    short_of_a_letter = (real[:index] + real[index + 1 :] for index in range(1, len(real)))
    return real.isalpha() and len(folder) > _LANGUAGE_CODE_LENGTH and folder in short_of_a_letter


def is_regrouped(path: str, real_path: str) -> bool:
    """Whether one path has a folder more than the other, between the same top folder and the same last two parts."""
    shorter, longer = sorted((path.split("/"), real_path.split("/")), key=len)
    return any(longer[:index] + longer[index + 1 :] == shorter for index in range(1, len(longer) - 2))


def _words(name: str) -> list[str]:
    return _WORD.findall(name.lower())


def _only_difference(parts: list[str], real_parts: list[str]) -> tuple[str, str] | None:
    """Return the pair of parts that differ, if the lists are equally long and differ in exactly one place."""
    if len(parts) != len(real_parts):
        return None
    differences = [(part, real) for part, real in zip(parts, real_parts, strict=True) if part != real]
    return differences[0] if len(differences) == 1 else None


def _differs_in_number(word: str, real: str) -> bool:
    """Whether one word is the plural of the other, as `utils` is of `util`."""
    singular, plural = sorted((word, real), key=len)
    return plural == f"{singular}s" and len(plural) >= _SHORTEST_MISSPELT_WORD and plural.isalpha()


def _is_misspelt(word: str, real: str) -> bool:
    """Whether a long word has one letter added, dropped, changed or swapped. The first letter must be right."""
    if min(len(word), len(real)) < _SHORTEST_MISSPELT_WORD or not (word + real).isalpha():
        return False
    common_length = len(commonprefix([word, real]))
    rest = word[common_length:]
    real_rest = real[common_length:]
    added = rest[1:] == real_rest
    dropped = rest == real_rest[1:]
    changed = rest[1:] == real_rest[1:] and len(rest) > 1  # Not the last letter.
    swapped = rest[:2] == real_rest[:2][::-1] and rest[2:] == real_rest[2:]
    return common_length > 0 and (added or dropped or changed or swapped)
