"""The `pdi-unwrap` command line: options only. The work is psi-core's, imported when it is needed."""

from metrology_kit.command import Finish, Inputs, grouped, make_app, single
from psi_core import cli
from psi_core.commands.settings import Analysis, Demodulation
from psi_core.learned.cli import Denoise, Model, add_network_commands

app = make_app("pdi-unwrap", "From point-diffraction interferograms to a surface report, unwrapped by a network.")


@app.command(help=cli.measure.__doc__)
@grouped
def measure(
    inputs: Inputs,
    demodulation: Demodulation,
    analysis: Analysis,
    finish: Finish,
    model: Model = "guided",
    denoise: Denoise = False,
) -> None:
    from psi_core.commands.solvers import Learned
    from psi_core.commands.surfaces import Frames, measure_frames

    measure_frames(inputs, Frames(demodulation, Learned("pdi_unwrap", model, denoise)), analysis, finish)


add_network_commands(app, "pdi_unwrap", "aspp-cnn")


@app.command()
@single
def demo(finish: Finish) -> None:
    """Simulate a dim, dusty mirror test, measure it, and compare with the truth."""
    from metrology_sim import Bench
    from psi_core.commands.demo import run_demo
    from psi_core.commands.solvers import Learned

    bench = Bench(step_error=0.1, airy_fill=0.6, misalignment=(0.1, -0.05), noise=0.08, dust=12, obstruction=0.2)
    run_demo(finish, bench, Learned("pdi_unwrap", denoise=True))
