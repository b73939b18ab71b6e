"""The routing table against the stages' signatures."""

from inspect import signature
from typing import TypeAliasType, get_args, get_type_hints

import pytest

from motorium.application.routing import CONSUMERS, StageName, get_consumers
from motorium.generation.stage import GenerationStage
from motorium.ingestion import IngestionStage
from motorium.messages import Grip, MotionStatus
from motorium.parameters.node_specs import load_node_specs
from motorium.recognition import RecognitionStage
from motorium.sequencing import SequencingStage
from motorium.translation import TranslationStage

STAGE_CLASSES = {
    StageName.INGESTION: IngestionStage,
    StageName.RECOGNITION: RecognitionStage,
    StageName.SEQUENCING: SequencingStage,
    StageName.TRANSLATION: TranslationStage,
    StageName.GENERATION: GenerationStage,
}


def flatten_union(annotation):
    if isinstance(annotation, TypeAliasType):
        return flatten_union(annotation.__value__)
    members = [flatten_union(member) for member in get_args(annotation)]
    return set().union(*members) or {annotation}


def test_stage_names_are_the_stage_nodes_in_order():
    assert list(StageName) == [name for name, spec in load_node_specs().items() if spec.is_stage]


@pytest.mark.parametrize("stage_class", STAGE_CLASSES.values())
def test_stage_implements_protocol(stage_class):
    assert list(signature(stage_class.handle).parameters) == ["self", "message", "now"]
    assert list(signature(stage_class.tick).parameters) == ["self", "now"]
    assert stage_class.TICK_PERIOD_S > 0


@pytest.mark.parametrize("name", list(StageName)[1:])
def test_stage_accepts_exactly_the_shared_types_routed_to_it(name):
    input_types = flatten_union(get_type_hints(STAGE_CLASSES[name].handle)["message"])
    shared_types = {cls for cls in input_types if cls.__module__.startswith("motorium.messages")}
    assert shared_types == {cls for cls, consumers in CONSUMERS.items() if name in consumers}


def test_stage_does_not_receive_its_own_output():
    assert get_consumers(MotionStatus, StageName.GENERATION) == [StageName.SEQUENCING]
    assert get_consumers(MotionStatus, StageName.SEQUENCING) == []
    assert get_consumers(Grip, None) == [StageName.GENERATION]
    assert get_consumers(Grip, StageName.GENERATION) == []
