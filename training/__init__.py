"""Trains the networks that Fovea embeds. docs/tracking.md says how."""
