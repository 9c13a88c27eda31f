"""One module for each use case. Roles are enforced here."""
