"""One module a suite, each with a `SUITE`."""

from importlib import import_module

from benchmarks.parts import Suite

NAMES = ("unwrap", "surface", "pdi", "dhm", "pcb", "ct", "scaling")


def load_suite(name: str) -> Suite:
    suite: Suite = import_module(f"{__name__}.{name}").SUITE
    return suite
