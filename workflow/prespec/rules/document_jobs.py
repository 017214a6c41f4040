"""The jobs that lead from results.json to the output folder."""

import secrets

from prespec.rules.jobs import Job
from prespec.rules.order import Order
from prespec.rules.receipt import current_receipt


def document_jobs(order: Order, results: Job) -> list[Job]:
    """The last publishes.

    Documents show the register, which the run itself adds to, so they cannot be named by a digest in advance. They
    keep their name while the receipt of their publication holds, and otherwise get a new one.
    """
    receipt = current_receipt(order, results.output)
    name = receipt.stem if receipt else secrets.token_hex(8)
    arguments = {"settings": order.settings.model_dump(mode="json"), "conclusions": order.conclusions}

    def job(rule: str, step: str, **inputs: Job) -> Job:
        paths = {key: each.output for key, each in ({"results": results} | inputs).items()}
        return Job(rule, step, str(order.cache / rule / f"{name}.json"), paths, arguments)

    record, documents = job("record", "entry in the register"), []
    if order.product == "report":
        html = job("html", "figures and HTML", record=record)
        documents += [html, job("guide", "reviewer's guide", record=record)]
        if not order.is_rehearsal and order.standing.plan.development:
            documents.append(job("individuals", "private plots", record=record))
        if "pdf" in order.settings.formats:
            documents.append(job("pdf", "PDF", record=record, html=html))
        if "docx" in order.settings.formats:
            documents.append(job("word", "Word tables", record=record))
    if order.product != "results":
        documents.append(job("plan_document", "plan document", record=record))
    publish = job("publish", "output folder", record=record, **{each.rule: each for each in documents})
    return [record, *documents, publish]
