"""The plan document, made with no data present."""

from pathlib import Path

from prespec.errors import RunFailure
from prespec.plan.load import PlanFile
from prespec.register.standing import read_timeline, registered_standing
from prespec.rules.launch import launch
from prespec.rules.order import Order
from prespec.rules.outcome import shown


def publish_plan_document(plan_file: PlanFile) -> Path:
    order = Order.of(plan_file, registered_standing(read_timeline(plan_file)), "plan")
    if lacking := launch([order], order.settings.usable_cores).lacking():
        raise RunFailure(f"Plan document: {shown(order.out / 'plan-document.html')}\n{lacking}")
    pdf = order.out / "plan-document.pdf"
    return shown(pdf if pdf.exists() else pdf.with_suffix(".html"))
