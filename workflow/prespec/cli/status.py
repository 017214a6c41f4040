"""Where each plan stands."""

from pathlib import Path
from typing import Annotated

import typer

from prespec.cli.console import say
from prespec.errors import Refusal


def status(
    plan: Annotated[Path | None, typer.Argument(metavar="PLAN", help="Default: every plan of this study.")] = None,
) -> None:
    """Show where each plan stands, and its history."""
    from prespec.plan.load import load_plan
    from prespec.register.assessment import read_timeline
    from prespec.register.summary import events, status_message
    from prespec.settings import plans_of

    for path in [plan] if plan else plans_of(Path()):
        try:
            plan_file = load_plan(path)
        except Refusal as refusal:
            if plan:
                raise
            say(f"{path} is not a valid plan.\n{refusal}\n")
            continue
        timeline = read_timeline(plan_file)
        say(f"{plan_file.plan.id} ({path})")
        for event in events(timeline):
            reason = f": {event.reason}" if event.reason else ""
            say(f"{event.sequence:>4}  {event.time}  {event.who}  {event.text}{reason}")
        say(f"{status_message(plan_file)}\n")
