"""Running a command line in a test."""

import json

from typer.testing import CliRunner


def invoke(app, line, code=0):
    """Check the exit code. Returns what `--json` printed, or else the runner's result."""
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return json.loads(result.stdout) if "--json" in line else result
