"""Commands that ship with Yanshi. Each module is written as a user's own would be."""
