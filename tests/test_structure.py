import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import prespec


def test_no_modules_import_one_another_in_a_circle():
    graph = grimp.build_graph("prespec", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)  # a cycle raises, and is named


def test_no_class_name_is_used_twice():
    trees = (ast.parse(path.read_bytes()) for path in Path(prespec.__file__).parent.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
