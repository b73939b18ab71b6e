"""YAML input and output. Input is checked against size limits before any object is constructed."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

MAX_YAML_DEPTH = 20  # libyaml overflows its stack on deep nesting.
MAX_YAML_VALUE_COUNT = 400_000  # With aliases expanded, since they can multiply exponentially.
_DEPTH_MESSAGE = f"the document may be nested {MAX_YAML_DEPTH} levels deep at most"
_ALIAS_DEPTH_MESSAGE = f"aliases nest it more than {MAX_YAML_DEPTH} levels deep"
_SIZE_MESSAGE = f"the document may hold {MAX_YAML_VALUE_COUNT:,} values, with its aliases expanded"


@dataclass
class _NodeStatistics:
    """The size of a YAML node, accumulated while it is parsed. `keys` is set for a mapping."""

    anchor: str | None = None
    keys: set[str] | None = None
    value_count: int = 1
    depth: int = 0
    child_count: int = 0


def parse_yaml(data: bytes, as_text: bool = False) -> Any:
    """Parse the single document in `data`. With `as_text`, scalars such as `no` stay strings.

    Raises:
        ValueError: The document is malformed, has a duplicate key, or exceeds a limit.
    """
    try:
        _check_limits(data)
        return yaml.load(data, yaml.CBaseLoader if as_text else yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        raise ValueError(_describe_syntax_error(error, data)) from None
    except yaml.YAMLError:
        raise ValueError("the file is not plain text; save it in UTF-8") from None
    except (AttributeError, LookupError, TypeError):  # PyYAML's constructors leak these.
        raise ValueError("a value does not match its explicit tag, such as !!bool") from None


def format_yaml(document: object) -> str:
    """Serialize `document` in insertion order, with each innermost collection on one line."""
    return yaml.dump(
        document,
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=1_000_000,  # Disables line wrapping.
    )


def _describe_syntax_error(error: yaml.MarkedYAMLError, data: bytes) -> str:
    """Name a merge conflict or invalid whitespace: libyaml fails on or after it, unspecifically."""
    lines = list(enumerate(data.splitlines(), start=1))
    for line_number, line in lines:
        if line.startswith(b"<<<<<<< "):
            return f"line {line_number} begins a merge conflict"
    error_line_number = error.problem_mark.line + 1 if error.problem_mark else 1
    lines = lines[:error_line_number]
    # After a key, a no-break space makes a plain scalar, so libyaml may fail many lines later.
    key_lines = [entry for entry in lines if re.match(rb"[\w -]*:\xc2\xa0", entry[1])]
    for line_number, line in key_lines + lines[-2:]:
        if re.match(rb" *\t", line) or "\N{NO-BREAK SPACE}".encode() in line:
            return f"line {line_number} has a tab or a no-break space; YAML needs plain spaces"
    return f"line {error_line_number}: {', '.join(filter(None, [error.context, error.problem]))}"


def _check_limits(data: bytes) -> None:
    """Check the depth, the expanded size and the uniqueness of keys on the parser's events."""
    stack, total_count = [_NodeStatistics()], 0
    nodes_by_anchor: dict[str | None, _NodeStatistics] = {}
    event: Any
    for event in yaml.parse(data, yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            node = _NodeStatistics(event.anchor)
            total_count += 1
            if (keys := stack[-1].keys) is not None and stack[-1].child_count % 2 == 0:
                _require(event.value not in keys, event, f"{event.value[:100]!r} is given twice")
                keys.add(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            _require(len(stack) <= MAX_YAML_DEPTH, event, _DEPTH_MESSAGE)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_NodeStatistics(event.anchor, set() if is_mapping else None, depth=1))
            total_count += 1
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            node = stack.pop()
        elif isinstance(event, yaml.AliasEvent):
            _require(event.anchor in nodes_by_anchor, event, "an alias must follow its anchor")
            node = nodes_by_anchor[event.anchor]
            total_count += node.value_count
            _require(len(stack) + node.depth <= MAX_YAML_DEPTH + 1, event, _ALIAS_DEPTH_MESSAGE)
        else:
            continue
        _require(total_count <= MAX_YAML_VALUE_COUNT, event, _SIZE_MESSAGE)
        nodes_by_anchor[node.anchor] = node
        parent = stack[-1]
        parent.child_count += 1
        parent.value_count += node.value_count
        parent.depth = max(parent.depth, node.depth + 1)


def _require(condition: bool, event: Any, message: str) -> None:
    if not condition:
        raise ValueError(f"line {event.start_mark.line + 1}: {message}")
