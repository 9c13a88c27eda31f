"""Local accounts: their passwords, their sessions, and their roles in studies."""
