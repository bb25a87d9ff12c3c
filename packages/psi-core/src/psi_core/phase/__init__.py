"""From camera frames to wrapped phase."""
