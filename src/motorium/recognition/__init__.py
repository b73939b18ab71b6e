"""Classification of clips and spotting of actions in a stream, from a few takes each."""

from motorium.recognition.classifiers.base import RecognitionResult, Recognizer
from motorium.recognition.classifiers.column_recognizer import ColumnRecognizer
from motorium.recognition.classifiers.published_recognizer import PublishedRecognizer
from motorium.recognition.model import RECOGNIZER_CLASSES, RecognitionModel, get_recognizer_class
from motorium.recognition.stage import RecognitionStage
from motorium.recognition.streaming.action_spotter import ActionSpotter
from motorium.recognition.training.quality import QualityIssue, TakeQualityReport, assess_takes
from motorium.recognition.training.take_extraction import extract_motion_take, extract_take
from motorium.recognition.training.take_recorder import TakeRecorder

__all__ = [
    "RECOGNIZER_CLASSES",
    "ActionSpotter",
    "ColumnRecognizer",
    "PublishedRecognizer",
    "QualityIssue",
    "RecognitionModel",
    "RecognitionResult",
    "RecognitionStage",
    "Recognizer",
    "TakeQualityReport",
    "TakeRecorder",
    "assess_takes",
    "extract_motion_take",
    "extract_take",
    "get_recognizer_class",
]
