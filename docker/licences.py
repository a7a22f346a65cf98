"""licences.py PACKAGE...: prints the licences of the libraries linked into each PACKAGE. Build the packages first."""

import os
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REGISTRY_DIRECTORY = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry/src")
LICENCE_PATH_PATTERN = re.compile(
    r"(^|[-_./])(licen[cs]es?|copying|copyright|notice|unlicense)([-_./](?!.*\.(rs|py|js|c|h)$)|$)", re.I
)
HEADER = "The libraries in skycensus, followed by their licence texts. ONNX Runtime's licences are in its directory.\n"


def read_licence_texts(crate_directory: Path) -> list[bytes]:
    """Returns the licence files of a crate, including those of its vendored C code."""
    paths = sorted(filter(Path.is_file, crate_directory.rglob("*")))
    return [
        path.read_bytes() for path in paths if LICENCE_PATH_PATTERN.search(path.relative_to(crate_directory).as_posix())
    ]


def list_dependencies(packages: list[str]) -> list[tuple[str, str, str, str]]:
    """Returns (name, version, licence, repository) of each crate that is linked into `packages`."""
    command = ["cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}\t{l}\t{r}\t"]
    tree = subprocess.check_output(command + [f"--package={name}" for name in packages], cwd=ROOT, encoding="utf-8")
    # Workspace packages do not match, because a path follows their version.
    return sorted(set(re.findall(r"^(\S+) v(\S+)\t(.*)\t(.*)\t", tree, re.MULTILINE)))


def main() -> None:
    dependencies, lines = list_dependencies(sys.argv[1:]), [HEADER]
    libraries_by_text = defaultdict(list, {(ROOT / "map/vendor/LICENSE.txt").read_bytes(): ["MapLibre GL JS"]})
    swagger_archive = zipfile.Path(max(REGISTRY_DIRECTORY.glob("*/utoipa-swagger-ui-vendored-*/res/*.zip")))
    for directory in swagger_archive.iterdir():
        libraries_by_text[(directory / "NOTICE").read_bytes() + (directory / "LICENSE").read_bytes()].append(
            "Swagger UI"
        )
    for name, version, licence, repository in dependencies:
        lines.append(f"{name} {version}: {licence} {repository}")
        for text in dict.fromkeys(read_licence_texts(next(REGISTRY_DIRECTORY.glob(f"*/{name}-{version}")))):
            libraries_by_text[text].append(f"{name} {version}")
    for text, libraries in libraries_by_text.items():
        lines.append(f"\n{'=' * 80}\n{', '.join(libraries)}\n\n{text.decode(errors='replace').strip()}")
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()
