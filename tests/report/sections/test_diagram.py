import random
from itertools import combinations, pairwise

import pytest

from diagram.conftest import planned
from prespec.effects.diagram import describe_diagram
from prespec.report.blocks import Figure, Notice, Paragraph, Table, walk
from prespec.report.diagram_figure import ROOM, drawing_of
from prespec.report.figures import draw
from prespec.report.sections import diagram
from prespec.results.diagram import DiagramResult
from real_studies import report_of

__all__ = ["planned"]  # fixtures


def random_arrows(count, share):
    chance = random.Random(count).random
    return [list(pair) for pair in combinations(map(str, range(count)), 2) if chance() < share]


def apart(first, second):
    return any(one[1] <= other[0] + 1e-6 or other[1] <= one[0] + 1e-6 for one, other in zip(first, second, strict=True))


@pytest.mark.parametrize(
    "arrows",
    [
        *(random_arrows(*each) for each in ((3, 1), (6, 0.6), (10, 0.35), (16, 0.25), (25, 0.1), (25, 0.25))),
        [[str(at), str(at + 1)] for at in range(24)],
        [[str(at), end] for at in range(23) for end in "xy"] + [["x", "y"]],
    ],
)
def test_no_box_meets_another_or_an_edge(arrows):
    nodes = sorted({node for arrow in arrows for node in arrow})
    drawing = drawing_of(
        DiagramResult.model_construct(nodes=nodes, arrows=arrows, double_arrows=[]),
        lambda node: f"Blood pressure {node}",
    )
    assert all(length <= room + 1e-6 for length, room in zip(drawing.size, ROOM, strict=True))
    centres = {node: drawing.on_page(centre) for node, centre in drawing.layout.centres.items()}
    boxes = [
        [(at - size / 2, at + size / 2) for at, size in zip(centres[n], drawing.boxes[n], strict=True)] for n in nodes
    ]
    assert all(apart(*pair) for pair in combinations(boxes, 2))
    # Each piece of an edge lies within the rectangle of its ends.
    for points in drawing.layout.routes.values():
        for ends in pairwise(map(drawing.on_page, points)):
            assert all(apart([sorted(each) for each in zip(*ends, strict=True)], box) for box in boxes)


def blocks_of(plan):
    return list(walk(diagram.section(report_of(plan, status="prespecified", diagram=describe_diagram(plan).to_json()))))


def test_each_variable_has_its_role_and_reason(planned):
    edges = "x <- a -> y, x -> m -> y, x -> c <- u -> y"
    blocks = blocks_of(planned(edges, "log_a, b", "unmeasured: [u], labels: {u: 'Frailty <$x$>'}"))
    (table,) = (block for block in blocks if isinstance(block, Table))
    assert [row[:3] for row in table.rows] == [
        ("a", "Confounder", "As log_a"),
        ("m", "Mediator", "No"),
        ("c", "Collider", "No"),
        ("Frailty <$x$>", "Other", "Unmeasured"),
        ("b", "Other", "Yes"),
    ]
    assert table.rows[0][3] == "It blocks x ← a → y."
    assert table.rows[2][3] == "Adjusting for it would open x → c ← Frailty <$x$> → y."
    (figure,) = (block for block in blocks if isinstance(block, Figure))
    assert "Frailty &lt;$x$&gt;" in draw(figure, "figure")


def test_the_reason_and_the_protected_terms_are_printed(planned):
    rest = "selection: {method: backward}"
    blocks = blocks_of(planned("x <- a -> y, x <-> y, b -> y", "a, b", "reason: Frailty is never recorded", rest))
    (notice,) = (block.text for block in blocks if isinstance(block, Notice))
    assert "x ↔ y is open" in notice and notice.endswith("Frailty is never recorded.")
    assert any("selection cannot drop a," in block.text for block in blocks if isinstance(block, Paragraph))
    assert any("Adjusting for a blocks every path" in block.text for block in blocks if isinstance(block, Paragraph))


def test_a_subgroup_of_a_mediator_is_flagged(planned):
    blocks = blocks_of(planned("x -> c -> y", rest="effects: {subgroups: [c]}"))
    assert ["does not justify the subgroups by c" in block.text for block in blocks if isinstance(block, Notice)] == [
        True
    ]
