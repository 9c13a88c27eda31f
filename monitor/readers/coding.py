"""The one place where text becomes values, for files and for the store alike."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from math import gcd

import numpy as np
import pyarrow as pa

from monitor.arrow import matches, to_arrow, to_numpy
from monitor.errors import UserError
from monitor.readers import limits
from monitor.readers.codebook import Entry
from monitor.stats.ratings import Floats, Level, Scale

NUMBER = r"[+-]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][+-]?0?[0-9]{1,2})?"
MOST_NOMINAL_NUMBERS = 12
# Characters that show as nothing and come along with pasted text. Joiners also shape Persian words and emoji.
_INVISIBLE = "\x00\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u206f\ufeff"
_JOINERS = "\u034f\u200c\u200d\ufe00-\ufe0f"
UNWANTED_MARKS = f"[{_INVISIBLE}]|^[{_JOINERS}]+|[\u200c\u200d]+$"  # in any cell
_UNSEEN = re.compile(f"[{_INVISIBLE}{_JOINERS}\x01-\x08\x0e-\x1b\x7f]")
_STRAY_END = re.compile(r"(?<=[^\W\d])[.,;]$")
_is_number = re.compile(NUMBER).fullmatch


def rater_key(text: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form. `001` and `1` stay apart."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).split())


def match_key(text: str) -> str:
    """As `rater_key`, and blind to invisible characters and to a full stop or comma after a word.

    `1.0` is `1`, but the codes `1.1` and `1.10` are two.
    """
    key = _STRAY_END.sub("", rater_key(_UNSEEN.sub("", text)))
    if not _is_number(key):
        return key
    number = Decimal(key)
    return str(int(number)) if number == int(number) else f"{number:f}"


def number_key(text: str) -> str:
    """As `match_key`, on a scale whose numbers are amounts: `2.5` is `2.50`."""
    key = match_key(text)
    return key.rstrip("0") if "." in key and _is_number(key) else key


def natural_order(text: str) -> tuple[tuple[int, float, str], ...]:
    """A sort key that puts -1 before 0.5, and "round 2" before "round 10"."""
    key = rater_key(text)
    parts = [key] if _is_number(key) else re.findall(r"[0-9]+|[^0-9]+", key)
    return (*((0, float(part), "") if _is_number(part) else (1, 0.0, part) for part in parts), (-1, 0.0, text))


def category_key(categories: Iterable[str], level: Level | None = None) -> Callable[[str], str]:
    """The key of a value at that level. Declared categories which it would merge (`a` and `A`) stay apart."""
    key = number_key if level in ("ordinal", "interval", "ratio") else match_key
    declared = set(categories)
    uses = Counter(map(key, declared))
    apart = {category for category in declared if uses[key(category)] > 1}
    return lambda text: f"\0{text.strip()}" if text.strip() in apart else key(text)


def declared_keys(entry: Entry) -> set[str]:
    """The `match_key` of each category and alias."""
    return set(map(match_key, (*entry.categories, *entry.aliases)))


def meaning(entry: Entry) -> Callable[[str], str]:
    """From a spelling to the key of the category that it means, through any chain of aliases."""
    key = category_key(entry.categories, entry.level)
    aliases = {key(alias): key(category) for alias, category in entry.aliases.items()}

    def resolve(text: str) -> str:
        found, seen = key(text), set()
        while found in aliases and found not in seen:
            seen.add(found)
            found = aliases[found]
        return found

    return resolve


def numbers(texts: pa.Array) -> Floats:
    """NaN where a text is not a plain number."""
    numeric = matches(texts, NUMBER)
    values = np.full(len(texts), np.nan)
    values[numeric] = to_numpy(texts.filter(to_arrow(numeric)).cast(pa.float64()))
    return values


def look_measured(values: Floats) -> bool:
    """Whether undeclared numbers are measurements rather than codes."""
    return bool((values != np.round(values)).any()) or len(np.unique(values)) > MOST_NOMINAL_NUMBERS


def label_list(text: str) -> list[str] | None:
    """The labels of a value that is a JSON list of texts."""
    if not text.startswith(('["', "[]")):
        return None
    try:
        labels = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return labels if all(isinstance(label, str) for label in labels) else None


def list_text(labels: Iterable[str]) -> str:
    return json.dumps(list(labels), ensure_ascii=False)


def encode(spellings: pa.Array, entry: Entry) -> tuple[Scale, Floats]:
    """The scale of a variable and the value of each of its distinct spellings, given in order of first appearance."""
    spellings = spellings.cast(pa.string())
    if entry.level in (None, "interval", "ratio"):
        values = _measurements(spellings, entry)
        words = np.isnan(values)
        if entry.level and words.any():
            word = spellings[int(words.argmax())].as_py()
            raise UserError(f"{word!r} is not a number, which the {entry.level} level needs. Choose another level.")
        if entry.level or (not entry.categories and not words.any() and look_measured(values)):
            return Scale(entry.level or "interval", weights=entry.weights), values

    texts: list[str] = spellings.to_pylist()
    lists = [label_list(text) if entry.level in (None, "multilabel") else None for text in texts]
    level: Level = entry.level or ("multilabel" if any(labels is not None for labels in lists) else "nominal")
    labelled = [[text] if labels is None else labels for text, labels in zip(texts, lists, strict=True)]
    categories, position = _categories(dict.fromkeys(label for labels in labelled for label in labels), entry)
    if level != "multilabel":
        return Scale(level, categories, weights=entry.weights), np.array([position[text] for text in texts], float)
    sets: dict[tuple[int, ...], int] = {}
    codes = [sets.setdefault(tuple(sorted({position[label] for label in labels})), len(sets)) for labels in labelled]
    return Scale(level, categories, tuple(sets), entry.weights), np.array(codes, float)


def assumption(name: str, entry: Entry, scale: Scale) -> str:
    """The sentence that says which level was assumed for an undeclared variable."""
    if scale.level == "interval":
        return f"{name!r} is taken as interval, from its numbers. If they are codes, use --level nominal or ordinal."
    if scale.level == "multilabel":
        return f"{name!r} is taken as multi-label, from its lists of labels. Declare that with --level multilabel."
    ordered = entry.categories or all(_is_number(category) for category in scale.categories)
    remedy = "--level ordinal" if ordered else "--level ordinal and --categories, lowest first"
    return f"{name!r} is taken as nominal. If its categories have an order, use {remedy}."


def unused_grades(used: Collection[str]) -> list[str]:
    """The whole numbers between the grades in use, which keep those at their distances. `used` are keys."""
    if len(used) < 2 or not all(re.fullmatch("-?[0-9]+", grade) for grade in used):
        return []
    lowest, *others = sorted(map(int, used))
    span = others[-1] - lowest
    step = gcd(*(grade - lowest for grade in others)) if span > MOST_NOMINAL_NUMBERS else 1  # 0 to 100 in tens
    if span // step >= limits.CATEGORIES:
        return []
    return [grade for grade in map(str, range(lowest, others[-1], step)) if grade not in used]


def _measurements(spellings: pa.Array, entry: Entry) -> Floats:
    values = numbers(spellings)
    merged = [float(key) for key in map(match_key, entry.aliases) if _is_number(key)]
    suspects = np.flatnonzero(np.isnan(values) | np.isin(values, merged))
    resolve = meaning(entry)
    for index in suspects.tolist():
        key = resolve(spellings[index].as_py())
        if not _is_number(key):
            values[index] = np.nan
            break  # one word settles it
        values[index] = float(key)
    return values


def _categories(labels: Iterable[str], entry: Entry) -> tuple[tuple[str, ...], dict[str, int]]:
    """The categories in order, and the position of each label among them."""
    resolve, key = meaning(entry), category_key(entry.categories, entry.level)
    meant = {label: resolve(label) for label in labels}
    categories = entry.categories
    if not categories:
        names: dict[str, str] = {}
        for spelling in (*entry.aliases.values(), *meant):
            names.setdefault(key(spelling), spelling.strip())
        used = set(meant.values())
        unused = unused_grades(used) if entry.level == "ordinal" else []
        categories = tuple(sorted([*(names[found] for found in used), *unused], key=natural_order))
        if entry.level == "ordinal" and len(categories) > 1 and not all(map(_is_number, meant.values())):
            raise UserError(
                f"Ordered words need a declared order. List them, lowest first, with --categories or in the codebook: "
                f"{', '.join(categories[:MOST_NOMINAL_NUMBERS])}."
            )
    position = {key(category): index for index, category in enumerate(categories)}
    if outside := [label for label, found in meant.items() if found not in position]:
        raise UserError(f"{outside[0]!r} is not among the declared categories. Add it, or merge it into one of them.")
    return categories, {label: position[found] for label, found in meant.items()}
