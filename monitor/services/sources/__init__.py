"""Places that the scheduler takes ratings from: a folder, a SQL query or a Label Studio project."""
