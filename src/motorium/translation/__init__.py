"""Translation of human motion to a robot's joint space."""

from motorium.translation.retargeting.online_retargeter import OnlineRetargeter
from motorium.translation.stage import TranslationStage

__all__ = ["OnlineRetargeter", "TranslationStage"]
