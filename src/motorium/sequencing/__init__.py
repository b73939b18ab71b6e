"""The sequencing stage: plan recognition, response selection and goal execution."""

from motorium.sequencing.execution.goal_arbiter import GoalArbiter
from motorium.sequencing.matching.plan_recognizer import PlanRecognizer
from motorium.sequencing.request_parser import parse_request
from motorium.sequencing.response_selector import ResponseSelector
from motorium.sequencing.stage import SequencingStage

__all__ = ["GoalArbiter", "PlanRecognizer", "ResponseSelector", "SequencingStage", "parse_request"]
