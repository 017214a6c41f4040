"""Evidence that an installation computes the reference cases."""

from pathlib import Path
from typing import Annotated

import typer

from prespec.cli.console import say
from prespec.errors import RunFailure


def qualify(out: Annotated[Path, typer.Option(metavar="DIR", help="Where the record goes.")] = Path()) -> None:
    """Rerun the reference cases. Writes a PDF of expected against observed values."""
    from datetime import UTC, datetime

    from prespec.files import write_new
    from prespec.qualification.compare import compare, run_cases
    from prespec.qualification.evidence import evidence, verdict
    from prespec.report.pages import page
    from prespec.report.pdf import CannotPrint, print_pdf
    from prespec.settings import load_settings

    settings = load_settings(Path.cwd())
    out.mkdir(parents=True, exist_ok=True)
    comparisons = compare(run_cases(settings.usable_cores))
    document = evidence(comparisons)
    # Named by the time, so that an earlier record is never replaced.
    path = out / f"qualification-{datetime.now(UTC):%Y%m%d-%H%M%S}.html"
    write_new(path, page(document, {}, settings, "screen").encode())
    say(f"{verdict(comparisons)}\nRecord: {path}")
    try:
        write_new(path.with_suffix(".pdf"), print_pdf(page(document, {}, settings, "print")))
    except CannotPrint as missing:
        raise RunFailure(str(missing)) from None
    say(f"Record: {path.with_suffix('.pdf')}")
    if failed := dict.fromkeys(each.case.what for each in comparisons if not each.passed):
        raise RunFailure(f"This installation does not reproduce: {'; '.join(failed)}.")
