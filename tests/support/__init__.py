"""Builders and real parts that several test files use."""
