"""The tools that Yanshi ships."""
