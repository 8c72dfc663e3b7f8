"""Job files: reading them, ordering and splitting their jobs, and remembering what is up to date."""
