"""What one partition can be asked: any window of its own members, or those near a key."""

from msgspec import Struct

from rankings.index.windows import Window


class Near(Struct, frozen=True, gc=False):
    """Up to `before` members below a sort key, and `onwards` from it on.

    With none asked for, its slice has the key's own position and rank.
    """

    key: bytes
    before: int = 0
    onwards: int = 0
    country: str = ""


Query = Window | Near
