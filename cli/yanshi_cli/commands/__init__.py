"""A module for each command, named after it. Each imports its work inside `command`."""
