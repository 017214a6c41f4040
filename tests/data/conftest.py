import json

import pytest

from prespec.data.load import load_table
from prespec.errors import Refusal
from prespec.plan.load import parse_plan


class Study:
    """A folder with a data file, and plans for it whose outcome is y."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="data.csv"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def plan(self, variables, rest="", file="data.csv", source="", model="family: linear, outcome: y", others=""):
        declared = {"y": "continuous"} | variables
        entries = "".join(f"  {json.dumps(name)}: {{type: {spec}}}\n" for name, spec in declared.items())
        text = (
            "prespec: 1\nid: test\ntitle: Test\nintent: explanation\n"
            f"data:\n  study: {{path: {file}, {source}}}\n  {others}\n"
            f"variables:\n{entries}model: {{{model}}}\n{rest}\n"
        )
        return parse_plan(text, self.folder / "plan.yaml").plan

    def table(self, plan, name="study"):
        return load_table(plan, name, self.folder)

    def load(self, content, variables, *rest, **options):
        if content is not None:
            self.write(content, options.get("file", "data.csv"))
        return self.table(self.plan(variables, *rest, **options))

    def column(self, content, spec, *rest, **options):
        """The values of x, with None where it is missing, and labels where it has them."""
        table = self.load(content, {"x": spec}, *rest, **options)
        return self.values(table, "x")

    @staticmethod
    def values(table, name):
        labels = table.labels.get(name)
        return [None if v != v else v if labels is None else labels[int(v)] for v in table.columns[name].tolist()]

    def refusal(self, content, variables, *rest, **options):
        if content is not None:
            self.write(content, options.get("file", "data.csv"))
        plan = self.plan(variables, *rest, **options)
        with pytest.raises(Refusal) as caught:
            self.table(plan)
        return str(caught.value)

    @staticmethod
    def cautions(table):
        return " ".join(check.message for check in table.summary.checks if check.is_caution)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
