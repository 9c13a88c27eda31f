"""Files, exports and frames to one table of ratings. No database."""
