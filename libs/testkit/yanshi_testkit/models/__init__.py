"""A scripted model, and scripts that behave as real providers do."""
