"""From a typed phrase to a graph and filters."""
