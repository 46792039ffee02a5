"""Finding tracks in the archive."""
