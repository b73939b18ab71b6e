"""Python client of a running graph."""

from motorium.ros.client.client import Client

__all__ = ["Client"]
