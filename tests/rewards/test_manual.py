import pytest

from tests import servers
from tests.manual.examples import run_examples
from tests.manual.markdown import section


@pytest.mark.stack("sqlite")
def test_the_recipe(tmp_path):
    settings = {"ROSTRUM_DATA_DIR": str(tmp_path / "data")}
    with servers.serve(settings, "--workers", "1") as server:
        run_examples(section("docs/rewards.md", "Recipe"), server, settings, tmp_path)
