"""Lemme and Steil's flat network: movement primitives and their sequencing in one hidden layer."""
