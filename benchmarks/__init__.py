"""The harness behind every figure in the docs. Run it with `nox -s benchmark`."""
