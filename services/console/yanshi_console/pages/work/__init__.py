"""Forms whose work takes a while, and work that goes on when its page is closed."""
