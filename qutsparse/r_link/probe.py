"""Whether R can be used from Python, and if not, why not.

A broken R can abort the process that loads it, so the first attempt is made in a subprocess.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# R starts in about a second; the rest allows for a loaded machine or a network file system.
_PATIENCE_SECONDS = 120
_MARK = "qutsparse-probe:"
GLMNET_VERSION = (
    'if (nzchar(system.file(package = "glmnet"))) format(utils::packageVersion("glmnet")) else ""'
)
_TRIAL = f"""
import json
from rpy2 import robjects
from rpy2.rinterface_lib import openrlib
found = [robjects.r(code)[0] for code in ("format(getRversion())", "R.home()", {GLMNET_VERSION!r})]
print("\\n{_MARK}" + json.dumps([*found, openrlib.cffi_mode.value]))
"""


class RUnavailableError(RuntimeError):
    """R, rpy2 or an R package cannot be used. The message gives the remedy."""


@dataclass(frozen=True)
class Fault:
    problem: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


@dataclass(frozen=True)
class RStatus:
    """What the probe found. `fault` is None when rpy2 can start R; `glmnet` is a version or ""."""

    fault: Fault | None = None
    version: str = ""
    home: str = ""
    glmnet: str = ""
    cffi_mode: str = ""


NO_RPY2 = Fault("rpy2 is not installed.", 'Install it with: python -m pip install "rpy2>=3.6"')
NO_R = Fault(
    "R was not found.",
    "Install R from https://www.r-project.org and put it on the PATH, or set R_HOME.",
)
NO_GLMNET = Fault("R has no glmnet package.", 'In R, run: install.packages("glmnet")')
INSIDE_R = Fault(
    "This Python runs inside R, where rpy2 would start R a second time.",
    "Use the functions of the R package qutsparse, which call glmnet themselves.",
)


@cache
def probe() -> RStatus:
    """The state of rpy2, R and glmnet, found once per process without loading any of them."""
    if "rpycall" in sys.modules:  # reticulate's own module
        return RStatus(INSIDE_R)
    fault = missing_r() or (None if find_spec("rpy2") else NO_RPY2)
    return RStatus(fault) if fault else _try_to_start()


def missing_r() -> Fault | None:
    """The fault, if R is not where rpy2 will look for it."""
    home = os.environ.get("R_HOME")
    if home and not (Path(home) / "library" / "base").is_dir():
        return Fault(
            f"R_HOME is set to {home!r}, which holds no R.",
            "Unset it, or set it to the folder that `R RHOME` prints.",
        )
    # On Windows rpy2 also looks in the registry.
    return None if home or shutil.which("R") or os.name == "nt" else NO_R


def _try_to_start() -> RStatus:
    try:
        trial = subprocess.run(
            [sys.executable, "-c", _TRIAL],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        problem = f"R did not start within {_PATIENCE_SECONDS} seconds."
        return RStatus(Fault(problem, "Look in .Rprofile for something that waits."))
    _, marked, answer = trial.stdout.rpartition(_MARK)
    if marked:
        return RStatus(None, *json.loads(answer.splitlines()[0]))
    return RStatus(explain_failure(trial.stderr.strip() or f"exit status {trial.returncode}"))


def explain_failure(output: str) -> Fault:
    """The fault behind what a failed start of R printed."""
    if "CXXABI_" in output or "GLIBCXX_" in output:
        return Fault(
            "R needs a newer C++ runtime (libstdc++) than the one this Python has loaded, as "
            "happens when R comes from conda and Python from the system.",
            "Install qutsparse into the Python of R's own conda environment.",
        )
    return Fault(
        f"rpy2 could not start R: {output.splitlines()[-1].rstrip('.')}.",
        "Reinstall rpy2 for this R with: python -m pip install --force-reinstall --no-cache-dir "
        "rpy2 rpy2-rinterface",
    )
