"""`flightfuse train` and `flightfuse predict`: fault prediction on a table of equipment records."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import fusion_core as fc

_HISTORY = 120  # rows
_PREDICTIONS = r',chance$|,prediction,"?chance of '  # in the header of a file that predict wrote

Records = Annotated[Path, typer.Argument(help="A CSV, Parquet or workbook file: a row a record.")]
Header = Annotated[bool, Option(help="Without a header, the columns are named 1, 2, 3 and so on.")]


class Method(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


class Final(StrEnum):
    LOGISTIC = "logistic"
    XGBOOST = "xgboost"


def train(
    table: Records,
    output: Annotated[Path, Option("-o", "--output", help="The model folder to write.")],
    target: Annotated[
        str | None,
        Option(help="The column to predict or, with --horizon, that marks faults. [default: last]"),
    ] = None,
    unit: Annotated[str | None, Option(help="The column that names each row's machine.")] = None,
    time: Annotated[str | None, Option(help="The column of cycles, hours or dates.")] = None,
    horizon: Annotated[
        float | None, Option(help="Predict a fault within this much of --time (days, for dates).")
    ] = None,
    run_to_failure: Annotated[
        bool, Option("--run-to-failure", help="Every unit failed after its last row.")
    ] = False,
    history: Annotated[
        int | None,
        Option(min=0, help=f"A unit's rows to look back over. [default: {_HISTORY} with --time]"),
    ] = None,
    ignore: Annotated[list[str] | None, Option(help="A column to leave out. Repeatable.")] = None,
    method: Method = Method.DEFAULT,
    final: Annotated[Final | None, Option(help="The final model, if not the method's.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    header: Header = True,
    device: fc.DeviceOption = "auto",
) -> None:
    """Learn to predict faults from a table of equipment records."""
    if horizon is not None and not (horizon > 0 and unit and time):
        raise fc.InputError("--horizon", "must be above 0, and needs --unit and --time.")
    if run_to_failure and (target or not horizon):
        raise fc.InputError("--run-to-failure", "needs --horizon, and takes the place of --target.")
    if horizon and not (target or run_to_failure):
        raise fc.InputError("--horizon", "needs --target to mark the faults, or --run-to-failure.")
    if history and not unit:
        raise fc.InputError("--history", "needs --unit, to know whose earlier rows to look at.")
    fc.Saveable.check_save(output)
    from .estimator import StackedFaultPredictor
    from .records import RecordsModel
    from .sheets import Sheet

    sheet = Sheet(table, header, text=[unit] * bool(unit) + [target] * (not run_to_failure))
    target = None if run_to_failure else sheet.name(target or sheet.cells.columns[-1])
    model = RecordsModel(target, unit and sheet.name(unit), time and sheet.name(time), horizon)
    stack = StackedFaultPredictor(
        method.value,
        history=_HISTORY * bool(unit and time) if history is None else history,
        final=final.value if final else None,
        random_state=seed,
    )
    lines = model.fit(sheet, stack, ignore or ())
    model.save(output)
    typer.echo("\n  ".join(lines) + f"\nModel: {output}")


def predict(
    table: Records,
    model: Annotated[Path, Option("-m", "--model", help="A model from `train`.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="The CSV file to write. [default: stdout]")
    ] = None,
    header: Header = True,
    device: fc.DeviceOption = "auto",
) -> None:
    """Give each row of a table of equipment records its chance of a fault."""
    import polars.selectors

    from .records import RecordsModel
    from .sheets import Sheet

    if output and output.resolve() == table.resolve():
        raise fc.InputError(output, "is the table itself. Name another file to write.")
    learned = RecordsModel.load(model)
    sheet = Sheet(table, header, text=[learned.unit] if learned.unit else [])
    try:
        found = learned.predict(sheet)
    except fc.InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"could not be applied ({error!r}). If it was altered, train it again."
        raise fc.InputError(model, cause) from error
    rows = found.with_columns(polars.selectors.float().round(4)).iter_rows(named=True)
    if output:
        fc.write_csv(output, found.columns, rows, replaces=_PREDICTIONS)
        typer.echo(f"Wrote {output}", err=True)
    else:
        sys.stdout.writelines(fc.csv_lines(found.columns, rows))
