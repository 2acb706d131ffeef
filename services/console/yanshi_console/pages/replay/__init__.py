"""A run's snapshot against another persona or model, side by side. Nothing is sent."""
