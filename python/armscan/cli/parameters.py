"""Arguments that several commands share, and how a function becomes a command."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import armscan
from armscan.core.options import OPTIONS, flag_of, options_of, signature_with_options


def folder_argument(metavar: str, text: str) -> Any:
    return Argument(metavar=metavar, help=text, exists=True, file_okay=False)


def folder_option(text: str, *names: str) -> Any:
    return Option(*names, metavar="DIR", help=text, exists=True, file_okay=False)


Inputs = Annotated[
    list[Path],
    Argument(metavar="FILE", help="Files of genotypes: VCF, BCF, PLINK's .bed or .pgen, or Beagle."),
]
Store = Annotated[Path, folder_argument("STORE", "Folder from `armscan ingest`.")]
Outdir = Annotated[
    Path, Option(metavar="DIR", help="Folder to write. Only armscan's own files are replaced.")
]
Inversions = Annotated[Path | None, folder_option("Folder from `armscan inversions`.")]
Fit = Annotated[Path | None, folder_option("Folder from `armscan fit`.")]


def forwarded(declaration: Callable[..., None]) -> Callable[..., None]:
    """Hand the arguments that `declaration` lists to the function of its name in `armscan`."""

    @wraps(declaration)
    def forward(*, chosen: dict[str, Any], **arguments: Any) -> None:
        getattr(armscan, declaration.__name__)(**arguments, **chosen)

    return forward


def with_run_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the run's options that belong to the command of this name. `function` gets them as `chosen`."""
    name = function.__name__.replace("_", "-")

    def command(**arguments: Any) -> None:
        chosen = {option: arguments.pop(option) for option in options_of(name)}
        function(**arguments, chosen=chosen)

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__dict__["__signature__"] = signature_with_options(function, name, _annotation)
    return command


def _annotation(name: str) -> Any:
    option = OPTIONS[name]
    kind: Any = (
        list[str] if option.kind is list else Literal[option.choices] if option.choices else option.kind
    )
    text = option.help + " Repeatable." * (option.kind is list)
    return Annotated[
        kind | None,
        Option(flag_of(name), metavar=option.metavar, help=text, show_default=option.kind is not list),
    ]
