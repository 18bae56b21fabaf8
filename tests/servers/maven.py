"""Java servers' jars, fetched once from Maven Central into the user's cache."""

import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tests.servers import ServerError, program
from tests.servers.cache import cached_folder

_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>rostrum</groupId><artifactId>server</artifactId><version>1</version>
  <dependencies>{}</dependencies>
</project>"""
_DEPENDENCY = (
    "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
)


def jars(*artifacts: str) -> Path:
    """A folder with these `group:artifact:version` jars and all that they need to run."""
    name = artifacts[0].split(":")[1]
    return cached_folder(name, " ".join(artifacts), partial(_fetch, artifacts))


def _fetch(artifacts: Sequence[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        dependencies = "".join(_DEPENDENCY.format(*each.split(":")) for each in artifacts)
        Path(scratch, "pom.xml").write_text(_POM.format(dependencies))
        command = [program("mvn"), "--batch-mode", "--quiet", "--strict-checksums"]
        command += [_COPY_DEPENDENCIES, "-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if result.returncode:
            raise ServerError(f"Maven could not fetch {artifacts[0]}:\n{result.stdout[-2000:]}")
