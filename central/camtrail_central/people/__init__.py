"""Keeping identities current in the catalogue, and what operators do with them."""
