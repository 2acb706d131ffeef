"""From a granted turn to its words."""
