"""Evaluation of clip classification and action spotting on labeled recordings."""

from motorium.evaluation.confusion_plot import write_confusion_plot
from motorium.evaluation.cross_validation import EvaluationResult, evaluate
from motorium.evaluation.event_metrics import EventMetrics
from motorium.evaluation.open_set import OperatingPoint
from motorium.evaluation.threshold_plot import write_threshold_plot

__all__ = [
    "EvaluationResult",
    "EventMetrics",
    "OperatingPoint",
    "evaluate",
    "write_confusion_plot",
    "write_threshold_plot",
]
