"""From a reading to stored rows, and back out again by undo."""
