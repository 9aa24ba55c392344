"""Print the requirements of qutsparse that this Python lacks, one to a line.

The exit status is 1 if the interpreter itself cannot serve R.
"""

import re
import sys
import sysconfig
import tomllib  # new in 3.11, so an older Python fails here
from importlib import metadata
from pathlib import Path


def release(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:3]]


def is_met(requirement: str) -> bool:
    name, _, least = requirement.partition(">=")
    try:
        return release(metadata.version(name)) >= release(least)
    except metadata.PackageNotFoundError:
        return False


def can_be_embedded() -> bool:
    folders = [Path(sys.base_prefix, "lib"), Path(sysconfig.get_config_var("LIBDIR") or ".")]
    library = f"libpython{sysconfig.get_python_version()}*.so*"
    return sys.platform != "linux" or any(any(folder.glob(library)) for folder in folders)


if __name__ == "__main__":
    settings = tomllib.loads(Path(__file__).with_name("pyproject.toml").read_text("utf-8"))
    for requirement in settings["project"]["dependencies"]:
        if not is_met(requirement):
            print(requirement)
    sys.exit(0 if can_be_embedded() else 1)
