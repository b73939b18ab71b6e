"""Text and JSON output for the entries of a memory."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence

from motorium.cli.output import format_count, format_table, print_result
from motorium.memory import Memory, Plan, PlanStep, ResponseRule, Take
from motorium.memory.plan_expansion import get_substeps
from motorium.memory.plans import serialize_step
from motorium.recognition import TakeQualityReport

type _JsonFields = dict[str, object]

_MAX_SUMMARY_STEP_COUNT = 5  # Keeps a table row short.


def print_entries(options: Namespace, memory: Memory) -> None:
    """Print one line per entry."""
    rows: list[tuple[object, ...]] = []
    for name, entry_type in memory.entry_types.items():
        memory.get_valid_takes(name)  # Logs a warning for each damaged take.
        if options.json:
            print_result(options, serialize_entry(memory, name), "")
            continue
        disabled_entry = memory.disabled_entries.get(name)
        summary = (
            f"disabled: {disabled_entry.reason}"
            if disabled_entry
            else _format_summary(memory, name)
        )
        if entry_type in ("response", "condition"):
            rows.append((name, entry_type, "", summary.removeprefix(f"{name}, ")))
        else:
            rows.append((name, entry_type, count_examples(memory, name), summary))
    if not options.json:
        print(format_table(("NAME", "KIND", "EXAMPLES", "ABOUT"), rows) or "The memory is empty.")


def print_entry_details(
    options: Namespace,
    memory: Memory,
    take_numbers: Mapping[str, range],
    reports: Mapping[tuple[str, Take], TakeQualityReport],
    heading: str,
) -> None:
    """Print a heading per name in `take_numbers`, and a record per 1-based number.

    Args:
        heading: A format string with the optional fields `name`, `entry_type` and `examples`.
    """
    for name, numbers in take_numbers.items():
        entry_type, examples = memory.entry_types[name], format_example_count(memory, name)
        if not options.json:
            print(heading.format(name=name, entry_type=entry_type, examples=examples))
        for number in numbers:
            fields: _JsonFields = {"name": name, "kind": entry_type, "take": number}
            fields |= _serialize_disabled_reason(memory, name)
            if isinstance(plan := memory.definitions.get(name), Plan):
                steps = plan.step_sequences[number - 1]
                fields["steps"] = list(map(serialize_step, steps))
                if name in memory.plans:
                    steps = tuple(get_substeps(memory, PlanStep(name), number - 1))
                tree_lines = _iter_tree_lines(memory, steps, "  ")
                text = "\n".join([f"demonstration {number}", *tree_lines])
            elif name in memory.takes_by_name:
                take = memory.get_take(name, number)
                take_fields, description = _describe_take(memory, take, reports.get((name, take)))
                fields |= take_fields
                text = f"take {number}: {description}"
                if memory.selected_takes.get(name) == number:
                    fields["selected"] = True
                    text += " (selected)"
            else:
                fields["rule"] = text = _format_summary(memory, name)
            print_result(options, fields, f"  {text}")


def serialize_entry(memory: Memory, name: str) -> _JsonFields:
    """Return the JSON fields of `motorium list`. `kind` is None if the entry does not exist."""
    entry_type = memory.entry_types.get(name)
    fields = {"name": name, "kind": entry_type, "examples": count_examples(memory, name)}
    return fields | _serialize_disabled_reason(memory, name)


def count_examples(memory: Memory, name: str) -> int:
    """Return the number of takes or demonstrations of `name`. A rule counts as one."""
    if isinstance(plan := memory.definitions.get(name), Plan):
        return len(plan.step_sequences)
    if name in memory.takes_by_name:
        return len(memory.takes_by_name[name])
    return int(name in memory.entry_types)


def format_example_count(memory: Memory, name: str) -> str:
    """Return `count_examples` with its noun, such as "3 takes"."""
    noun = "take" if name in memory.takes_by_name else "rule"
    count, is_plan = count_examples(memory, name), isinstance(memory.definitions.get(name), Plan)
    return format_count(count, "demonstration" if is_plan else noun)


def _serialize_disabled_reason(memory: Memory, name: str) -> _JsonFields:
    entry = memory.disabled_entries.get(name)
    return {"disabled": entry.reason} if entry else {}


def _format_summary(memory: Memory, name: str) -> str:
    if isinstance(response := memory.definitions.get(name), ResponseRule):
        limits = response.describe_limits()
        return f"{response}, do {response.step}, at priority {response.priority}{limits}"
    if condition := memory.conditions.get(name):
        return f"within {condition.max_distance_m:g} m of {condition.anchor}"
    if plan := memory.plans.get(name):
        steps = plan.step_sequences[-1]
        summary = ", ".join(map(str, steps[:_MAX_SUMMARY_STEP_COUNT]))
        return f"{summary}, ..." if len(steps) > _MAX_SUMMARY_STEP_COUNT else summary
    valid_takes = memory.get_valid_takes(name)
    parts = [f"{valid_takes[-1].end - valid_takes[-1].start:.1f} s"] if valid_takes else []
    if memory.is_object_action(name):
        parts.append("with an object")
    if load_errors := memory.get_load_errors(name):
        parts.append(f"{len(load_errors)} damaged")
    return ", ".join(parts)


def _iter_tree_lines(memory: Memory, steps: Sequence[PlanStep], indent: str) -> Iterator[str]:
    """Yield the tree of `steps`, expanded down to their actions."""
    for number, step in enumerate(steps, 1):
        branch, continuation = ("└─ ", "   ") if number == len(steps) else ("├─ ", "│  ")
        yield f"{indent}{branch}{step}"
        if step.name in memory.plans:
            yield from _iter_tree_lines(memory, get_substeps(memory, step), indent + continuation)


def _describe_take(
    memory: Memory, take: Take, report: TakeQualityReport | None
) -> tuple[_JsonFields, str]:
    """Return the JSON fields and the text of one take."""
    fields: _JsonFields = {"file": str(take.skeleton_file), "start": take.start, "end": take.end}
    fields["subject"] = take.subject
    text = f"{take.start:.2f} to {take.end:.2f} s"
    text += f", by {take.subject}" if take.subject else ""
    if error := memory.get_take_error(take):
        return fields | {"damage": error}, f"{text}, damaged: {error}"
    if report:
        fields |= {"part": report.part, "held": report.held, "flaws": report.flaws}
        if report.repetition_count > 1:
            fields["repetitions"] = report.repetition_count
            text += f", {report.repetition_count} repetitions"
        text += f", {'a static pose' if report.held else report.part}: {report}"
    elif take.joint_names:
        fields["joints"] = take.joint_names
        text += f", {format_count(len(take.joint_names), 'joint')} of the robot"
    elif take.objects_file:
        interaction = memory.get_interaction(take)
        fields["object"] = interaction.object_name
        fields["starts"] = sorted(interaction.start_predicates)
        fields["stops"] = sorted(interaction.stop_predicates)
        text += f", {interaction}"
    return fields, text
