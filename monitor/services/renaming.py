"""Finding a person's name in sentences, file names and JSON, and putting another in its place."""

import re
from collections.abc import Collection, Iterable
from typing import Any

# Columns and JSON fields that hold rated data, a keyword or an address, and so never speak of a person.
FIXED_FIELDS = frozenset(
    {"name", "key", "value", "values", "variable", "variables", "categories", "vanished_items"}
    | {"kind", "state", "status", "role", "level", "weights", "scope", "against", "axis", "action", "window_unit"}
    | {"digest", "signature", "url", "link"}
)
PERSON_FIELDS = frozenset({"rater", "partner", "new_raters", "rater_columns", "author"})


class Renamer:
    """Replaces names where they stand as whole words, unless as part of one of the longer names to `keep`."""

    def __init__(self, names: Collection[str], pseudonym: str, keep: Collection[str] = ()) -> None:
        self.names, self.pseudonym, self.keep = names, pseudonym, set(keep)
        # In a sentence, `A` and `12` are more often an article and a count than a rater.
        telling = [name for name in names if len(name) > (3 if name.isdigit() else 1)]
        self.pattern = whole_words(telling)
        self.kept = whole_words([other for other in keep if self.pattern.search(other) and other not in names])

    def within(self, value: Any, field: str = "") -> Any:
        """Text, or anything that JSON holds. `field` is the column or key that it stands under."""
        if isinstance(value, dict):
            return {key: self.within(part, key) for key, part in value.items()}
        if isinstance(value, list):
            return [self.within(part, field if isinstance(part, str) else "") for part in value]
        if not isinstance(value, str) or field in FIXED_FIELDS or (value in self.keep and field not in PERSON_FIELDS):
            return value
        if value in self.names:
            return self.pseudonym
        kept = [match.span() for match in self.kept.finditer(value)]

        def replacement(match: re.Match[str]) -> str:
            inside_kept = any(start <= match.start() and match.end() <= end for start, end in kept)
            return match[0] if inside_kept else self.pseudonym

        return self.pattern.sub(replacement, value)


def whole_words(names: Iterable[str]) -> re.Pattern[str]:
    """As file names spell them too (`ann_lee.csv`). Initials keep their case, or `AN` would match every `an`."""
    spellings = [
        ("(?i:{})" if len(name) > 3 else "{}").format(r"[\s_.-]*".join(map(re.escape, name.split())))
        for name in sorted(names, key=len, reverse=True)
    ]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(spellings) or '(?!)'})(?![^\W_])")
