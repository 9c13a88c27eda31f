"""Who gets in: accounts with their passwords, sessions and roles in studies, and API tokens."""
