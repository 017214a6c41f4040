"""Options that say how to read a data file, for the commands that have no plan to say it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from prespec.errors import Refusal

if TYPE_CHECKING:
    from prespec.plan.schema.data import DataSet

Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The worksheet to read, where a workbook has several.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1250, for text that is not Unicode.")]
Decimal = Annotated[
    str | None, typer.Option(metavar="MARK", help="The decimal mark, where 1,234 could be read either way.")
]
HeaderRow = Annotated[int | None, typer.Option(metavar="N", help="The row that holds the column names.")]
FirstRow = Annotated[int | None, typer.Option(metavar="N", help="The first row of data, below any units.")]
LastRow = Annotated[int | None, typer.Option(metavar="N", help="The last row of data, above any notes or totals.")]
RowNames = Annotated[
    bool | None, typer.Option(help="Whether each row starts with a name that has no heading, as R writes it.")
]

_ADVICE = re.compile(r"(?<!\S)(sheet|encoding|decimal|(?:header|first|last)_row): ")


def data_set(**keys: Any) -> "DataSet":
    from pydantic import ValidationError

    from prespec.plan.schema.data import DataSet

    try:
        return DataSet.model_validate(keys)
    except ValidationError as error:
        first = error.errors()[0]
        option = "".join(f"{_option(str(key))}: " for key in first["loc"][:1] if key != "path")
        raise Refusal(option + first["msg"].removeprefix("Value error, ")) from None


@contextmanager
def advice_as_options() -> Iterator[None]:
    """The readers advise a key for the plan, such as `first_row: 4`; here it is the option `--first-row 4`."""
    try:
        yield
    except Refusal as refusal:
        message = _ADVICE.sub(lambda found: f"{_option(found[1])} ", str(refusal))
        message = message.replace("row_names: true", "--row-names").replace("row_names: false", "--no-row-names")
        message = message.replace("Correct header_row", "Correct --header-row")
        raise Refusal(message.replace(" beside the path", " in the command")) from None


def _option(key: str) -> str:
    return "--" + key.replace("_", "-")
