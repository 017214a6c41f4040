"""YAML as a tree of mappings, lists and text. The schema types each scalar, so `No`, `01` and `1:2` stay as written."""

import re
from typing import Any

import yaml

from prespec.plan.problems import ProblemLog
from prespec.plan.schema.base import Keys, Tree
from prespec.plan.wording import quoted

MAX_NESTING = 20
MAX_VALUES = 200_000

_PROSE = {
    *("title", "authors", "background", "objectives", "design", "prior_access", "estimand"),
    *("protocol", "registry", "sections", "reason", "label", "unit"),
}
_CONTROL = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029"
_TOO_DEEP = f"The plan is nested more deeply than the limit of {MAX_NESTING} levels, aliases included."
_BACKSLASH = "Within double quotes a backslash starts an escape. Use single quotes, or / in a path."


def read_tree(text: str, problems: ProblemLog) -> Tree:
    """Also notes in `problems` the line of every key."""
    if unreadable := re.search(f"[{_CONTROL}\ud800-\udfff\ufffe\uffff]", text):
        message = f"The control character {quoted(unreadable[0])} is not allowed. Remove it, or save the plan as UTF-8."
        problems.stop((), message, text.count("\n", 0, unreadable.start()) + 1)
    try:
        _screen(text, problems)
        root = yaml.compose(text, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line, advice = _syntax_advice(error, text.split("\n"))
        problems.stop((), f"This cannot be read as YAML ({error.problem}). {advice}", line)
    if not isinstance(root, yaml.MappingNode):
        problems.stop((), "This is not a plan. A plan is a YAML mapping that starts with `prespec: 1`.")
    return _Reader(problems).mapping(root, ())


def _screen(text: str, problems: ProblemLog) -> None:
    """Composing recurses in C, where deep nesting would end the process, and it forgets the bare tag `!`."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        line = event.start_mark.line + 1 if event.start_mark else 1
        if depth > MAX_NESTING:
            problems.stop((), _TOO_DEEP, line)
        if count > 2 * MAX_VALUES:
            problems.stop((), f"The plan has more values than the limit of {MAX_VALUES:,}.", line)
        if getattr(event, "tag", None):
            message = "YAML takes a leading ! for a tag, and plans have none. Quote text; in an expression, write not."
            problems.stop((), message, line)


def _syntax_advice(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """PyYAML marks where it gave up, and where the construct began; the cause is on one of those lines or between."""
    marks = [min(mark.line, len(lines) - 1) for mark in (error.context_mark, error.problem_mark) if mark]
    first, last = min(marks, default=0), max(marks, default=0)
    said = f"{error.context} {error.problem}"
    for number in (last, first):
        if re.match(r"[ -]*\t", lines[number]):
            return number + 1, "The line has a tab. Indent with spaces."
        if lines[number].startswith("```"):
            return number + 1, "The line is a Markdown code fence. Remove it, and the one that closes it."
        if re.match(r" *[–—•]", lines[number]):
            return number + 1, "The line starts with a word processor's dash or bullet. Retype it as -."
        if re.search("[‘“„]", lines[number]):
            return number + 1, "The line has curly quotes. Retype them as straight ones."
    if "nesting" in said:
        return last + 1, _TOO_DEEP
    if "escape" in said or "hexdecimal" in said:
        return last + 1, _BACKSLASH
    if "alias" in said or "anchor" in said:
        return last + 1, "Text that starts with * or & needs quotes, and an alias comes after its one anchor."
    if "document" in said:
        return last + 1, "A file holds one plan, and all of its top-level keys start in the same column."
    if "flow" in said or "quoted scalar" in said:
        return first + 1, "Close each bracket and quote. Within { } or [ ], quote text that holds any of , : [ ] { }."
    if "simple key" in said:
        return first + 1, "A key is followed by a colon and a space."
    return last + 1, "Check the indentation, and quote text that holds ': ' or starts with a symbol or a quote."


class _Reader:
    def __init__(self, problems: ProblemLog) -> None:
        self.problems = problems
        self.values = 0

    def value(self, node: yaml.Node, at: Keys) -> Any:
        self.count(node, at, len(at))
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, at)
        if isinstance(node, yaml.ScalarNode):
            return self.scalar(node, at)
        for index, item in enumerate(node.value):
            self.problems.lines[*at, index] = item.start_mark.line + 1
        return [self.value(item, (*at, index)) for index, item in enumerate(node.value)]

    def count(self, node: yaml.Node, at: Keys, depth: int) -> None:
        """An alias counts each time it is used, and long text as several values, so a small file cannot grow vast."""
        self.values += 1 + len(node.value) // 100
        if depth > MAX_NESTING:
            self.problems.stop(at[:2], _TOO_DEEP)
        if self.values > MAX_VALUES:
            self.problems.stop(at[:2], f"The plan has more values than the limit of {MAX_VALUES:,}, aliases included.")

    def mapping(self, node: yaml.MappingNode, at: Keys) -> Tree:
        entries = self.entries(node, at, len(at))
        for name, (key, _) in entries.items():
            self.problems.lines[*at, name] = key.start_mark.line + 1
        return {name: self.value(value, (*at, name)) for name, (_, value) in entries.items()}

    def entries(self, node: yaml.MappingNode, at: Keys, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """The mapping's own keys, which override any that `<<` merges into it."""
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            self.count(key, at, depth)
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self.problems.add(at, "A key must be text, not a list or mapping. Look for doubled brackets.", line)
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                message = f"The key {quoted(key.value)} is repeated: it is first stated on line {first}. Keep one."
                self.problems.add((*at, key.value), message, line)
            elif key.value == "<<" and not key.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        self.problems.stop(at, "<< merges a mapping, or a list of them, as in <<: *common.", line)
                    self.count(source, at, depth)
                    merged = self.entries(source, at, depth + 1) | merged
            else:
                self.check_quotes(key, at)
                own[key.value] = (key, value)
        return merged | own

    def scalar(self, node: yaml.ScalarNode, at: Keys) -> str | None:
        prose = at[0] in _PROSE or at[-1] in _PROSE
        if not prose:
            self.check_quotes(node, at)
        if node.style == '"' and re.search(f"[{_CONTROL}]" if prose else f"[{_CONTROL}\n\t]", node.value):
            self.problems.add(at, _BACKSLASH)
        is_label = isinstance(at[-1], int) or at[-2:-1] == ("levels",)
        return None if node.value in ("", "~", "null") and not node.style and not is_label else str(node.value)

    def check_quotes(self, node: yaml.ScalarNode, at: Keys) -> None:
        if not node.style and node.value.startswith(("‘", "“", "„")):
            message = f"{quoted(node.value)} starts with a word processor's curly quote. Retype its quotes straight."
            self.problems.add(at, message, node.start_mark.line + 1)


def value_at(tree: Any, at: Keys) -> Any:
    for key in at:
        tree = tree[key]
    return tree


def reachable(tree: Any, at: Keys) -> Keys:
    """As many of these keys as lead somewhere in the tree."""
    for depth, key in enumerate(at):
        in_mapping = isinstance(tree, dict) and key in tree
        if not (in_mapping or (isinstance(tree, list) and isinstance(key, int) and key < len(tree))):
            return at[:depth]
        tree = tree[key]
    return at


def remove(tree: Any, at: Keys) -> None:
    if reachable(tree, at) == at:
        del value_at(tree, at[:-1])[at[-1]]
