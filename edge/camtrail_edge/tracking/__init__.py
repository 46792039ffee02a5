"""From detections to tracks. Nothing here reads a clock, a file or a socket."""
