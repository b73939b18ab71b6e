"""Utilities and value types that depend on no other package."""
