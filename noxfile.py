"""The project's tasks. Each first brings `.venv` in line with `uv.lock`."""

import os
import shutil
import sys
from pathlib import Path

import nox

nox.options.sessions = ["tests", "lint"]
nox.options.default_venv_backend = "none"

COMMANDS = ("psi-core", "pdi-unwrap", "dhm-unwrap", "pcb-detect", "ct-quadric")


def uv(session: nox.Session, *arguments: str) -> None:
    """uv is on the PATH, or beside the Python that runs nox."""
    beside = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    program = shutil.which("uv", path=beside) or session.error("uv is missing; run: pip install uv")
    session.run(program, *arguments, external=True, env={"VIRTUAL_ENV": None})


def run(session: nox.Session, *command: str) -> None:
    uv(session, "run", "--locked", *command)


@nox.session
def demo(session: nox.Session) -> None:
    """Simulate, measure and report with every command, into build/demo."""
    for command in COMMANDS:
        run(session, "--no-default-groups", command, "demo", "-o", f"build/demo/{command}")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Those on real data need METROLOGY_DATA."""
    run(session, "pytest", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types and the direction of imports."""
    run(session, "ruff", "check", ".")
    run(session, "ruff", "format", "--check", ".")
    run(session, "mypy")
    run(session, "lint-imports")


@nox.session
def benchmark(session: nox.Session) -> None:
    """Measure accuracy and speed beside the peers. Takes suite names, and --quick or --full."""
    run(session, "python", "-m", "benchmarks", *session.posargs)


@nox.session
def train(session: nox.Session) -> None:
    """Rebuild one network, by its name, into build/models."""
    run(session, "python", "-m", "benchmarks.train", *session.posargs)


@nox.session
def build(session: nox.Session) -> None:
    """Build every package's wheel and sdist into dist/."""
    for package in sorted(Path("packages").iterdir()):
        uv(session, "build", "--package", package.name, "--out-dir", "dist")
