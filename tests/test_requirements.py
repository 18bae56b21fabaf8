import pytest

from tests.requirements import require_program

pytestmark = pytest.mark.stack("sqlite")


@pytest.mark.parametrize(
    ("strict", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)]
)
def test_a_missing_program_is_named_and_only_ci_fails_on_it(monkeypatch, strict, outcome):
    monkeypatch.setenv("TEST_REQUIRE_ALL", strict)
    assert require_program("sh").endswith("/sh")
    with pytest.raises(outcome, match="no-such-compiler is not installed"):
        require_program("no-such-compiler")
