"""Java servers' jars, fetched once from Maven Central into the user's cache."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from tests.servers import ServerError, program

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
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rostrum-tests")
    cache.mkdir(parents=True, exist_ok=True)
    digest = sha256(" ".join(artifacts).encode()).hexdigest()[:8]
    folder = cache / f"{artifacts[0].split(':')[1]}-{digest}"
    if not folder.exists():
        # The two stacks' tests run side by side, and Maven's own cache is not safe for that.
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                _fetch(artifacts, folder)
    return folder


def _fetch(artifacts: Sequence[str], folder: Path) -> None:
    """The folder appears only once it is whole."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        dependencies = "".join(_DEPENDENCY.format(*each.split(":")) for each in artifacts)
        Path(scratch, "pom.xml").write_text(_POM.format(dependencies))
        command = [program("mvn"), "--batch-mode", "--quiet", "--strict-checksums"]
        command += [_COPY_DEPENDENCIES, "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if result.returncode:
            raise ServerError(f"Maven could not fetch {artifacts[0]}:\n{result.stdout[-2000:]}")
        shutil.move(Path(scratch, "jars"), folder)
