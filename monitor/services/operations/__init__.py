"""Looking after a database: its health, backup and restore, and erasing a study or a name."""
