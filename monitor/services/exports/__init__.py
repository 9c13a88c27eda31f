"""A study's data as tables to download."""
