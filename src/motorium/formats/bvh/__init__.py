"""Reader for motion capture in the Biovision Hierarchy (BVH) format."""

from motorium.formats.bvh.reader import read_bvh

__all__ = ["read_bvh"]
