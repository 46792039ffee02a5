"""The search index: immutable, memory-mapped segments that can be rebuilt from the shards."""
