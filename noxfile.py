"""The project's tasks. Each first brings `.venv` in line with `uv.lock`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nox

nox.options.sessions = ["tests", "lint"]
nox.options.default_venv_backend = "none"

COMMANDS = ("psi-core", "pdi-unwrap", "dhm-unwrap", "pcb-detect", "ct-quadric")
ROOT = Path(__file__).parent.resolve()
OLDEST, NEWEST = "3.11", "3.14"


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
    if not (opencv := ROOT / "build" / "peers" / "opencv").exists():  # its files would replace our own OpenCV's
        uv(session, "pip", "install", "--quiet", "--no-deps", f"--target={opencv}", "opencv-contrib-python-headless")
    run(session, "python", "-m", "benchmarks", *session.posargs)


@nox.session
def train(session: nox.Session) -> None:
    """Rebuild one network, by its name, into build/models."""
    run(session, "python", "-m", "benchmarks.train", *session.posargs)


@nox.session
def build(session: nox.Session) -> None:
    """Build every package's wheel and sdist into dist/."""
    shutil.rmtree(ROOT / "dist", ignore_errors=True)
    uv(session, "build", "--quiet", "--all-packages", "--out-dir", "dist")


@contextmanager
def alone(session: nox.Session, package: str, how: str, python: str = OLDEST, extra: str = "") -> Iterator[Path]:
    """Install it in an empty environment outside the clone, and work there. Gives the folder of its programs.

    `how` is "pip" for the wheels, "git" for the last commit, or one of uv's resolutions for the sources.
    """
    names = ["metrology-kit", "metrology-sim", *["psi-core"] * package.endswith("unwrap"), package]
    wanted = [(name, extra * (name == package)) for name in names]
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        uv(session, "venv", "--quiet", "--python", python, *["--seed"] * (how == "pip"))
        programs = Path(folder, ".venv", "Scripts" if os.name == "nt" else "bin")
        if how == "pip":
            wheels = [f"{next(ROOT.glob('dist/' + name.replace('-', '_') + '-*.whl'))}{more}" for name, more in wanted]
            session.run(programs / "pip", "install", "--quiet", *wheels, external=True)
        elif how == "git":
            address = f"git+{ROOT.as_uri()}#subdirectory=packages/{package}"
            uv(session, "pip", "install", "--quiet", f"{package}{extra} @ {address}")
        else:
            sources = [f"{ROOT / 'packages' / name}{more}" for name, more in wanted]
            uv(session, "pip", "install", "--quiet", "--resolution", how, *sources)
        yield programs


def demo_alone(session: nox.Session, package: str, how: str, python: str = OLDEST) -> None:
    with alone(session, package, how, python) as programs:
        check = "import importlib.util; assert not importlib.util.find_spec('torch')"
        session.run(programs / "python", "-c", check, external=True)
        session.run(programs / package, "demo", external=True)


@nox.session(requires=["build"])
def install(session: nox.Session) -> None:
    """Install each package alone, or those named, from the wheels and from git, and run its demo without torch."""
    for package in session.posargs or COMMANDS:
        for how in "pip", "git":
            demo_alone(session, package, how)


@nox.session
def bounds(session: nox.Session) -> None:
    """The same with the lowest dependencies on the oldest Python, and the highest on the newest that we test."""
    for package in session.posargs or COMMANDS:
        demo_alone(session, package, "lowest-direct", OLDEST)
        demo_alone(session, package, "highest", NEWEST)


@nox.session(requires=["build"])
def extras(session: nox.Session) -> None:
    """Install each [train] extra both ways, repair OpenCV as the manual says, and train two steps."""
    for package in session.posargs or COMMANDS[1:]:
        for how in "pip", "git":
            with alone(session, package, how, extra="[train]") as programs:
                uv(session, "pip", "uninstall", "--quiet", "opencv-python")
                uv(session, "pip", "install", "--quiet", "--reinstall", "--no-deps", "opencv-python-headless")
                data = ["boards"] * (package == "pcb-detect")
                if data:
                    write = "from pathlib import Path; from tests.boards import write_voc; write_voc(Path('boards'), 3)"
                    session.run(programs / "python", "-c", write, external=True, env={"PYTHONPATH": str(ROOT)})
                session.run(programs / package, "train", *data, "--steps", "2", external=True)
