"""Ingestion: from a tracker's skeletons to each person's observations, and to the placed people."""

from motorium.ingestion.people_locator import PeopleLocator
from motorium.ingestion.person_selector import PersonSelector
from motorium.ingestion.sensor_pose import SensorPose
from motorium.ingestion.stage import IngestionStage
from motorium.ingestion.stream_statistics import StreamStatistics
from motorium.ingestion.zone import Zone

__all__ = [
    "IngestionStage",
    "PeopleLocator",
    "PersonSelector",
    "SensorPose",
    "StreamStatistics",
    "Zone",
]
