"""Each chat's settings, state and spending."""
