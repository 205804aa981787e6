"""Reading YAML through a schema, with errors that name the line."""
