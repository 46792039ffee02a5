"""What paths say: moments, relations and habits. Nothing here does I/O."""
