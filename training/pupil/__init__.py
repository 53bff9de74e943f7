"""The generator of eyes, and the training of the pupil's two networks."""
