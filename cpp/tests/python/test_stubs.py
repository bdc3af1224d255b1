import ast
from pathlib import Path

import pytest

import culite
from culite import _core, driver, nvrtc


def declared(body):
    names = [
        node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_") for node in body
    ]
    return {name for name in names if not name.startswith("_")}


def public(thing):
    return {name for name in vars(thing) if not name.startswith("_")}


def parse(name):
    return ast.parse(Path(culite.__file__).with_name(name).read_text()).body


@pytest.mark.parametrize(
    ("module", "stub"), [(_core, "_core.pyi"), (driver, "driver.pyi"), (nvrtc, "nvrtc.pyi")]
)
def test_a_stub_declares_what_its_module_has(module, stub):
    newer_than_12_4 = {
        "cuTensorMapEncodeIm2colWide",
        "CUtensorMapIm2ColWideMode",
        "cuCtxRecordEvent",
        "cuCtxWaitEvent",
        "cuGreenCtxStreamCreate",
        "cuMemcpyBatchAsync",
    }
    assert declared(parse(stub)) - newer_than_12_4 == public(module) - {"sys"} - newer_than_12_4


def test_the_classes_declare_their_members():
    classes = {node.name: node for node in parse("_core.pyi") if isinstance(node, ast.ClassDef)}
    for name in declared(classes.values()):
        nodes = [classes[name], *(classes[base.id] for base in classes[name].bases)]
        assert declared(member for node in nodes for member in node.body) == public(getattr(_core, name)), (
            name
        )


def test_the_stub_has_the_docstrings_of_the_module():
    """Editors and the manual read the stub, and help() the module."""

    def compare(node, thing):
        if not node.name.startswith("_"):
            assert (ast.get_docstring(node) or "").split() == (thing.__doc__ or "").split(), node.name

    nodes = {node.name: node for node in parse("_core.pyi") if hasattr(node, "name")}
    for name in declared(nodes.values()) & set(culite.__all__):
        node, thing = nodes[name], getattr(_core, name)
        compare(node, thing)
        if isinstance(node, ast.ClassDef):
            for member in [*node.body, *(each for base in node.bases for each in nodes[base.id].body)]:
                if isinstance(member, ast.FunctionDef):
                    compare(member, getattr(thing, member.name, None))
