"""Checks of the item's key: one item has one text, and one rater has one answer to it."""

import pyarrow as pa
import pyarrow.compute as pc

from monitor.arrow import filled
from monitor.stats.ratings import Mask

COMMON_SHARE, COMMON_COUNT = 0.05, 4
_COMPARED_LETTERS = 200  # spreadsheets and exports cut long texts short


def is_common(count: int, total: int) -> bool:
    """Whether so many faults are more than slips."""
    return count >= COMMON_COUNT and count > COMMON_SHARE * total


def other_texts(old: pa.Array, new: pa.Array) -> Mask:
    """Which pairs of texts differ in more than case, spacing and punctuation. False where either is null."""

    def letters(texts: pa.Array) -> pa.Array:
        plain = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), r"[^\pL\pN]+", "")
        return pc.utf8_slice_codeunits(plain, 0, _COMPARED_LETTERS)

    differ: Mask = filled(pc.not_equal(letters(old), letters(new)), 0) > 0
    return differ
