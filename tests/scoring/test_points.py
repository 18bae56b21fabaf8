import random
import struct
from decimal import Decimal

import pytest

from seasons.points import to_scaled


def widened(number):
    """What a game sends that keeps `number` in a 32-bit float and writes it as a 64-bit one."""
    return Decimal(repr(struct.unpack("f", struct.pack("f", float(number)))[0]))


@pytest.mark.parametrize(
    ("sent", "decimals", "scaled"),
    [
        ("83.45600128173828", 3, 83456),
        ("83.456001281738281", 3, 83456),
        ("-83.45600128173828", 3, -83456),
        ("0.30000000000000004", 1, 3),
        ("2.9999999999999996", 0, 3),
        ("0.699999988079071", 1, 7),
    ],
)
@pytest.mark.parametrize("rounding", ["none", "nearest", "down"])
def test_float_noise_is_dropped_before_any_rounding(sent, decimals, scaled, rounding):
    assert to_scaled(Decimal(sent), decimals, rounding) == scaled


@pytest.mark.parametrize(
    ("sent", "decimals"),
    [
        ("83.456001", 3),
        ("83.4565", 3),
        ("0.5", 0),
        ("1e-999", 3),
        # Five steps from 0.3.
        ("0.30000000000000027", 1),
        # The 32-bit float of both 20000.001 and 20000.002.
        ("20000.001953125", 3),
        # Within four steps of two whole numbers.
        ("1000000000000000.5", 0),
    ],
)
def test_other_extra_digits_are_refused(sent, decimals):
    with pytest.raises(ValueError, match="decimals"):
        to_scaled(Decimal(sent), decimals)


@pytest.mark.parametrize(
    ("sent", "nearest", "down"),
    [("1.25", 13, 12), ("1.249", 12, 12), ("1.35", 14, 13), ("-1.25", -13, -12), ("0.04", 0, 0)],
)
def test_rounding_takes_halves_away_from_zero_or_cuts_digits_off(sent, nearest, down):
    assert [to_scaled(Decimal(sent), 1, mode) for mode in ("nearest", "down")] == [nearest, down]


def test_a_number_with_no_extra_digits_is_never_altered():
    # The widened float of 16777217, and of 20000.001 to six decimals.
    assert to_scaled(Decimal("16777216.0"), 0) == 16777216
    assert to_scaled(Decimal("20000.001953"), 6, "down") == 20000001953
    assert to_scaled(Decimal("9223372036854.775807"), 6, "nearest") == 2**63 - 1


def test_a_widened_float_gives_the_value_that_was_meant_or_a_refusal():
    chance, refused = random.Random(1), []
    for _ in range(5000):
        decimals, scaled = chance.randint(1, 6), chance.randrange(10 ** chance.randint(1, 9))
        sent = widened(Decimal(scaled).scaleb(-decimals))
        try:
            read = to_scaled(sent, decimals)
        except ValueError:
            refused.append(scaled)
        else:
            assert read in (scaled, sent.scaleb(decimals))
    # Up to there, a 32-bit float tells every value from its neighbours.
    assert min(refused) > 2**23
