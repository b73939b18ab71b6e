"""Consistency of the manual with the code."""

import ast
import re
import shlex

import pytest

from motorium.cli.parser import parse_arguments
from motorium.parameters import node_specs
from scripts import reference
from tests.helpers.oracles import REPOSITORY_ROOT

PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]
ROS_PAGE_TEXT = reference.DOC_PATH.read_text()


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_parameter_table_is_up_to_date():
    assert reference.update_parameter_table(ROS_PAGE_TEXT) == ROS_PAGE_TEXT, (
        "run python scripts/reference.py"
    )
    assert [
        name for name in node_specs.load_node_specs() if f"| `{name}` |" not in ROS_PAGE_TEXT
    ] == []


def test_every_topic_is_documented():
    topics = re.findall(
        r'Topic\("(.*?)"', (REPOSITORY_ROOT / "src/motorium/ros/topics.py").read_text()
    )
    assert len(topics) > 20
    assert [name for name in topics if f"`{name}`" not in ROS_PAGE_TEXT] == []


def test_every_launch_argument_is_documented():
    files = [
        REPOSITORY_ROOT / "src/motorium/ros/bringup/launch_actions.py",
        *(REPOSITORY_ROOT / "launch").glob("*.py"),
    ]
    calls = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    names = [
        call.args[0].value
        for call in calls
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", "") in ("declare_argument", "declare_parameter_argument")
        and isinstance(call.args[0], ast.Constant)
    ]
    assert len(names) > 15
    assert [name for name in names if not re.search(rf"`{name}(`|:=)", ROS_PAGE_TEXT)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken_links = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(f"{path}#{anchor}")
    assert broken_links == []
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_documented_command_parses(page):
    shell_blocks = re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL)
    for line in re.findall(r"^(?:\$ )?motorium ([^>&|\n]*)", "".join(shell_blocks), re.MULTILINE):
        assert parse_arguments(shlex.split(line.rstrip("\\"), comments=True)).run
