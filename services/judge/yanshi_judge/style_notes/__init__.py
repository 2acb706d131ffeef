"""Style notes: rules of manner that a model draws from lessons, and the owner accepts."""
