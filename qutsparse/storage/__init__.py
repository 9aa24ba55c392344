"""The saved format: its `schema`, its `migrations`, and the `archive` that holds a value."""
