import pytest

from rankings.privacy.redaction import Redactor


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (("cheat7", "Mia Voss"), "stolen by Mia Voss (cheat7)", "stolen by … (…)"),
        (("cheat7", "Mia Voss"), "mia  VOSS, see CHEAT7's game", "…, see …'s game"),
        (("u1", "Zoë Groß"), "ZOË GROSS, zoe gross, Zoe\u0308 Groß.", "…, …, …."),
        (("u1", "Işık"), "Größe: IŞIK and Élan", "Größe: … and Élan"),
        (("u1", "Дарья"), "украла ДАРЬЯ", "украла …"),
        (("u1", "O\u2019Brien"), "o'brien did", "… did"),
        (("cheat7", "张三"), "被张三和cheat7盗号", "被…和…盗号"),
        (("a.b", "[ABC] Bob"), "ask [abc] bob or a.b, not axb", "ask … or …, not axb"),
        (("mia", "Mia Voss"), "Mia Voss", "…"),
        (
            ("cheat7", "Mia Voss"),
            "mia_voss_results.csv, cheat7_log.txt",
            "…_results.csv, …_log.txt",
        ),
        (("u1", "Ben Ng"), "Ben-Ng or ben.ng", "… or …"),
        (
            ("42", "42"),
            "by player 42, user_id=42, @42; ticket 42",
            "by player …, user_id=…, @…; ticket 42",
        ),
        (("42", "Mia"), "Mia (42) and 42 (Mia) took 42", "… (…) and … (…) took 42"),
        (("76561198000000042", "Mia"), "stolen by 76561198000000042", "stolen by …"),
    ],
)
def test_a_mention_is_replaced_however_it_was_typed(names, text, expected):
    assert Redactor(*names).redact(text) == expected


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (("42", "42"), "Refund of 42 points, ticket 42"),
        (("42", "42"), "gave the player 42 points, and player 420 none"),
        (("1000000", "1000000"), "Refund of 1000000 points"),
        (("a", "a"), "a test match"),
        (("u1", "-"), "late - or early"),
        (("cheat7", "Bo"), "cheat70 on the board"),
        (("u1", "김민수"), "김민숙 e\u0301"),
    ],
)
def test_unrelated_text_is_left_exactly_as_it_is(names, text):
    assert Redactor(*names).redact(text) == text


def test_text_that_is_about_the_player_loses_even_a_short_number():
    assert Redactor("42", certain=True).redact("42 wrote to us") == "… wrote to us"
