"""Scores as scaled integers: 83.456 on a board with three decimals is 83456."""

import math
import struct
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from typing import Literal

LOWEST_SCORE = -(2**63)
HIGHEST_SCORE = 2**63 - 1
MOST_DECIMALS = 6
_MOST_DIGITS = len(str(HIGHEST_SCORE))
_ROUNDING_MODES = {"nearest": ROUND_HALF_UP, "down": ROUND_DOWN}
# How far a few sums and products can take a 64-bit float from the exact result.
_NOISE_STEPS = 4

Number = int | Decimal
Format = Literal["number", "time"]


def fits_64_bits(scaled: Number) -> bool:
    return LOWEST_SCORE <= scaled <= HIGHEST_SCORE


def to_scaled(points: Number, decimals: int, rounding: str = "none") -> int:
    """Drops float noise, and treats other extra digits as `rounding` says.

    Raises ValueError for extra digits that it may not round, and OverflowError past 64 bits.
    """
    if isinstance(points, int):
        scaled = points * 10**decimals
    else:
        scaled = _shifted(points, decimals, rounding)
    if not fits_64_bits(scaled):
        raise OverflowError
    return int(scaled)


def _shifted(points: Decimal, decimals: int, rounding: str) -> int:
    if not points:
        return 0
    # The exponent is judged first: expanding 1e999999999 would take minutes.
    magnitude = points.adjusted() + decimals
    if magnitude >= _MOST_DIGITS:
        raise OverflowError
    unit = Decimal(1).scaleb(-decimals)
    kept = points.quantize(unit)
    if kept != points and not _is_float_noise(float(points), kept, unit):
        if rounding not in _ROUNDING_MODES:
            raise ValueError(f"has more than {decimals} decimals")
        kept = points.quantize(unit, _ROUNDING_MODES[rounding])
    return int(kept.scaleb(decimals))


def _is_float_noise(sent: float, nearest: Decimal, unit: Decimal) -> bool:
    """Whether `sent` is what a float makes of `nearest`, and of neither of its neighbours."""
    if not nearest:
        # Every float holds zero exactly.
        return False
    values = float(nearest - unit), float(nearest), float(nearest + unit)
    widened = [each == sent for each in struct.unpack("3f", struct.pack("3f", *values))]
    close = [abs(each - sent) <= _NOISE_STEPS * math.ulp(each) for each in values]
    return [False, True, False] in (widened, close)


def from_scaled(score: int, decimals: int) -> Number:
    if not decimals:
        return score
    whole, fraction = divmod(score, 10**decimals)
    return Decimal(score).scaleb(-decimals).normalize() if fraction else int(whole)
