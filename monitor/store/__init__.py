"""Tables and queries: all SQL lives here."""
