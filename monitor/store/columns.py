"""How a rating's time, round and kind are held in arrays. Free of SQLAlchemy, since file commands use it too."""

from enum import IntEnum

NO_TIME = -(2**62)
NO_ROUND = -1


class Kind(IntEnum):
    """What a row is to earlier rows of the same variable, item, rater, time and round."""

    RATING = 0  # the first such row counts for agreement, the last for the final data set
    CONFLICT = 1  # another value in the same file: kept, and counted nowhere
    CORRECTION = 2  # replaces the value everywhere
    RECODE = 3  # counts in the final data set alone
