"""The typed configuration: one model gives the defaults, the schema and the reference page."""
