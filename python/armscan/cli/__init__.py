"""The `armscan` command. Each subcommand parses its options, calls one function and prints.

Nothing numerical is imported until a subcommand runs, which keeps `--help` instant.
"""

import gc
import os
import signal
import sys
from concurrent.futures import BrokenExecutor
from typing import Annotated, NoReturn

import typer

from armscan import InputError, __version__
from armscan.cli import commands, experiment_commands, sweep_commands
from armscan.cli.parameters import with_run_options
from armscan.cli.terminal import printable, showing_progress
from armscan.core.errors import is_out_of_memory

BAD_INPUT = 2
# What the kernel's kill for lack of memory gives, so that schedulers and Nextflow retry both alike.
OUT_OF_MEMORY = 137

app = typer.Typer(
    name="armscan",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

for command in (
    commands.run,
    commands.genotype,
    commands.demo,
    commands.check,
    commands.ingest,
    commands.merge,
    commands.inversions,
    sweep_commands.fit,
    sweep_commands.simulate,
    sweep_commands.train,
    sweep_commands.export,
    sweep_commands.evaluate,
    sweep_commands.calibrate,
    sweep_commands.scan,
    commands.report,
    experiment_commands.search,
    experiment_commands.rank,
    experiment_commands.simulate_dfe,
):
    app.command()(with_run_options(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"armscan {__version__}")
        raise typer.Exit


@app.callback()
def _armscan(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Call selective sweeps and large polymorphic inversions from VCFs.

    Start with `armscan run calls.vcf.gz --outdir results`. The commands from `ingest` to `report` are its
    stages, and the rest are for method developers.
    """


def main() -> None:
    """Run a subcommand, and turn each kind of failure into one message and one exit code."""
    # Stages start the threads that --threads allows; these libraries would each add one for every core.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    # Importing numba makes so many objects that collecting among them takes a tenth of a short command.
    gc.set_threshold(100_000)
    # Unwinding on a scheduler's signal, or when the terminal closes, removes unfinished files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        # nohup starts a command with SIGHUP ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    try:
        with showing_progress():
            app(prog_name="armscan")
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except BrokenExecutor:
        _fail("A worker was killed, most likely for lack of memory. Give it more.", OUT_OF_MEMORY)
    except Exception as error:
        if is_out_of_memory(error):
            _fail("Out of memory. Give it more, or fewer --threads.", OUT_OF_MEMORY)
        if isinstance(error, OSError):
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)
        raise
    finally:
        # This spares the collection at exit, which torch's extensions would report as leaks.
        if "torch" not in sys.modules:
            gc.freeze()


def _fail(message: str, code: int) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(code)
