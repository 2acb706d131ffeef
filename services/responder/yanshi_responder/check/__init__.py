"""The check: a second model call that judges what a draft means."""
