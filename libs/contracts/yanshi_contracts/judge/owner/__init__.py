"""What the owner settles, tells and reads."""
