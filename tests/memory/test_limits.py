"""Handling of malformed and oversized manifests and plan files."""

import copy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium.errors import MotoriumError, StorageError
from motorium.memory import MemoryStore, manifest
from motorium.memory.plan_file import read_plan_file
from motorium.utils.yaml_io import format_yaml, parse_yaml
from tests.memory.writer import create_random_take

MANIFEST_TEXT = (Path(__file__).with_name("format_1") / "manifest.yaml").read_text()
PLAN_FILE_TEXT = """
routines: {greet: [[wave, bow], [bow, {do: wave}]]}
tasks: {tea: [{do: fetch, object: cup, at: tray, offset: [0, 0.1, 0]}]}
responses: [{when: wave, states: [open], do: greet, priority: 1}]
conditions: {at_mouth: {near: head, within: 0.25}}
"""
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=6)
)
VALUES = st.recursive(
    SCALARS,
    lambda children: (
        st.lists(children, max_size=3) | st.dictionaries(st.text(max_size=3), children, max_size=3)
    ),
    max_leaves=6,
)

EXPONENTIAL_ALIASES = "a0: &a0 [x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 15)
)
# By the expected part of the error message. None is a sparse file of 10 GB.
OVERSIZED_INPUTS = {
    "400,000 values, with its aliases": EXPONENTIAL_ALIASES,
    "hold 400,000 values": "[" + "a," * 400_001 + "]",
    "nested 20 levels": "[\n" * 400_000,
    "aliases nest it": "a0: &a0 []\n"
    + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99)),
    "an alias must follow its anchor": "&a [*a]",
    "000,000 bytes": None,
}
RESOURCE_LIMITED_SCRIPT = """
import resource, sys
from motorium.cli import main
from motorium import pipeline
with open("/proc/self/statm") as statm:
    max_bytes = int(statm.read().split()[0]) * resource.getpagesize() + 100_000_000
resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for directory in sys.argv[1:]:
    assert main(["list", "--memory", directory]) == 2
    assert main(["write", directory + "/manifest.yaml", "--memory", directory + "/new"]) == 2
"""


@pytest.mark.slow
def test_oversized_input_is_rejected_within_memory_and_cpu_limits(tmp_path):
    directories = [tmp_path / str(index) for index in range(len(OVERSIZED_INPUTS))]
    for directory, text in zip(directories, OVERSIZED_INPUTS.values(), strict=True):
        directory.mkdir()
        with (directory / "manifest.yaml").open("w") as file:
            file.write(text) if text else file.truncate(10**10)
    process = subprocess.run(
        [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, *directories],
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    causes = [cause for cause in OVERSIZED_INPUTS for _ in ("manifest", "plan file")]
    for cause, message in zip(causes, process.stderr.splitlines(), strict=True):
        assert cause in message


def test_write_beyond_a_limit_is_rejected_and_memory_stays_readable(tmp_path, monkeypatch):
    monkeypatch.setattr(manifest, "MAX_TAKE_COUNT", 2)
    MemoryStore(tmp_path).add_takes([create_random_take("a", 0), create_random_take("a", 1)])
    with pytest.raises(StorageError, match="3 takes exceed the limit of 2"):
        MemoryStore(tmp_path).add_takes([create_random_take("b", 2)])
    assert list(MemoryStore(tmp_path).read().actions) == ["a"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("name: lift", "name: wave", "two entries are named 'wave'"),
        (
            "takes/ca2b9e650d10f5d8.csv",
            "../elsewhere.csv",
            "key 'file' must be takes/<16 hex digits>",
        ),
        ("revision: 11", "revision: 11\nactions: []", "line 4: 'actions' is given twice"),
        ("start: 0.25, end: 3.02", "start: .nan, end: 3.02", "must be finite"),
        ("object: teapot", "object:", "key 'object' must be a name"),
        ("start: 0.25,", "start: [0.25],", "key 'start' must be of type float, got .0.25."),
        ("start: 0.25,", "", "required key 'start' is missing"),
        ("- name: lift", "- lift\n- name: lift", "expected a mapping with key 'name', got 'lift'"),
        ("\nactions:", "\nactions: 3\nunused:", "key 'actions' must be a list, got 3"),
        ("- name: lift", "<<<<<<< HEAD\n- name: lift", "line 14 begins a merge conflict"),
    ],
)
def test_manifest_error_names_its_cause(tmp_path, old, new, cause):
    (tmp_path / "manifest.yaml").write_text(MANIFEST_TEXT.replace(old, new))
    with pytest.raises(StorageError, match=rf"manifest\.yaml is damaged: .*{cause}"):
        MemoryStore(tmp_path).read()


def test_programming_error_is_not_reported_as_damage(tmp_path, monkeypatch):
    (tmp_path / "manifest.yaml").write_text(MANIFEST_TEXT)
    monkeypatch.setattr(manifest, "disable_invalid_entries", None)
    with pytest.raises(TypeError):
        MemoryStore(tmp_path).read()


def iter_container_keys(value):
    """Yield each (container, key) pair in `value`, recursively."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from iter_container_keys(value[key])


@st.composite
def mutate_yaml(draw, text):
    """Draw `text` with one value replaced or removed, or with a byte range replaced."""
    if draw(st.integers(0, 3)) == 0:
        data = text.encode()
        start = draw(st.integers(0, len(text)))
        return data[:start] + draw(st.binary(max_size=4)) + data[start + draw(st.integers(0, 40)) :]
    document = parse_yaml(text.encode())
    items = list(iter_container_keys(document))
    container, key = items[draw(st.integers(0, len(items) - 1))]
    if draw(st.booleans()):
        container[key] = copy.deepcopy(draw(VALUES))
    else:
        del container[key]
    return yaml.dump(document, Dumper=yaml.CSafeDumper).encode()


@settings(max_examples=150)
@given(mutate_yaml(MANIFEST_TEXT))
@pytest.mark.slow
def test_mutated_manifest_is_rejected_or_stays_readable_after_edits(tmp_path_factory, content):
    store = MemoryStore(tmp_path_factory.mktemp("mutated"))
    (store.path / "manifest.yaml").write_bytes(content)
    for edit in (
        store.restore_entry,
        lambda: store.rename_entry("wave", "hi"),
        lambda: store.forget_entry("tea", 1),
    ):
        with suppress(MotoriumError):
            edit()
    if (store.path / "manifest.yaml").read_bytes() != content:
        MemoryStore(store.path).read()


@settings(max_examples=150)
@given(mutate_yaml(PLAN_FILE_TEXT))
@pytest.mark.slow
def test_mutated_plan_file_gives_definitions_or_a_one_line_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "plans.yaml"
    path.write_bytes(content)
    try:
        definitions = read_plan_file(path)
    except StorageError as error:
        assert str(path) in str(error) and "\n" not in str(error)
    else:
        assert definitions.plans or definitions.responses


@given(VALUES)
def test_plain_data_round_trips_through_yaml(value):
    assert parse_yaml(format_yaml([value]).encode()) == [value]
