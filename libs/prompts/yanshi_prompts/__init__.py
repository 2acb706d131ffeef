"""How a snapshot reads to a model. The judge and the responder share it."""
