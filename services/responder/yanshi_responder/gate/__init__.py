"""What a reply must pass before it is sent."""
