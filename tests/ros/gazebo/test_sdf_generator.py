import xml.etree.ElementTree as ET

from motorium.ros.gazebo.sdf_generator import build_kitchen_sdf
from motorium.simulation.kitchen_layout import KITCHEN


def test_written_kitchen_keeps_the_prefix_that_frees_the_base():
    assert "<experimental:params>" in ET.tostring(build_kitchen_sdf(KITCHEN), "unicode")
