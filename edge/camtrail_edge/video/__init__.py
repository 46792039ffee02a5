"""Decoding recordings and cameras into frames with true times."""
