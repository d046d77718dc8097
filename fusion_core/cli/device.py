"""The option that each command which fits or scores takes, as `device: DeviceOption = "auto"`."""

from typing import Annotated

import typer

from ..devices import VARIABLE, choose_device

DeviceOption = Annotated[
    str,
    typer.Option(
        metavar="auto|cpu|cuda|cuda:N|mps",
        help="Where networks and large neighbour searches run. auto takes a GPU if there is one.",
        envvar=VARIABLE,
        callback=choose_device,
    ),
]
