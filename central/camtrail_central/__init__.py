"""Central: the archive, who is who, search, and the console."""
