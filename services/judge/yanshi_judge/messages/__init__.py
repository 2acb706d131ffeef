"""What each new message means for its chat, and the judge's copy of what was said."""
