"""The appendices that let a reader repeat the work."""

from prespec.report.blocks import Block, Code, Facts, Paragraph
from prespec.report.context import Report


def plan_text(report: Report) -> list[Block]:
    plan = report.results["plan"]
    return [
        Paragraph(
            "The hash is that of the plan’s content, and so does not depend on comments or layout. "
            "A line that starts with » continues the one above."
        ),
        Facts([("Plan hash (SHA-256)", plan["hash"])]),
        Code(plan["text"].rstrip().expandtabs(4)),
    ]


def software(report: Report) -> list[Block]:
    versions = ", ".join(f"{name}\u00a0{version}" for name, version in report.results["software"].items())
    return [Paragraph(f"{versions}.")]


def rerun(report: Report) -> list[Block]:
    install = f"Install prespec {report.results['software']['prespec']}, with the versions in software-versions.txt."
    seed = f"Random draws follow from the plan’s seed ({report.plan.seed}), whatever the number of cores."
    if report.status == "rehearsal":
        return [
            Paragraph(f"{install} {seed} In the folder of this report:"),
            Code("prespec rehearse plan.yaml --out again"),
        ]
    data = " The data are not in this folder: DATA is the folder that holds them." if report.plan.data else ""
    return [
        Paragraph(f"{install} {seed}{data} In the folder of this report:"),
        Code(verification(report)),
    ]


def verification(report: Report) -> str:
    commands = {"sha256sum -c checksums.txt": "no file has changed"}
    if report.status != "rehearsal":
        data = " --data DATA" if report.plan.data else ""
        commands["prespec verify ."] = "plan, register and results agree"
        commands[f"prespec verify . --recompute{data}"] = "reruns, and compares every number"
    return "\n".join(f"{command:<43}# {purpose}" for command, purpose in commands.items())
