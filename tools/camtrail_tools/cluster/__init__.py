"""Indexing and searching on the workers of a Dask scheduler."""
