"""The messages of proto/fovea/v1."""
