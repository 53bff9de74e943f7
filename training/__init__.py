"""Trains the networks that Fovea embeds. docs/reference/tracking.md says how."""
