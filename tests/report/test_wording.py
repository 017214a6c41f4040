"""The report's fixed texts."""

import re

from prespec.report.wording import TEMPLATES, Wording


def test_every_text_that_the_code_asks_for_exists():
    source = "".join(path.read_text(encoding="utf-8") for path in TEMPLATES.parent.rglob("*.py"))
    asked = set(re.findall(r'\bsay\(\s*"([\w.]+)"', source))
    assert asked
    assert asked <= Wording(None).texts.keys()
