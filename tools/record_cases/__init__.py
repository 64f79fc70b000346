"""Records what Keras computes, as the cases that tests/cases/README.md describes."""

import os

# Keras reads this once, when it is first imported.
os.environ["KERAS_BACKEND"] = "jax"
