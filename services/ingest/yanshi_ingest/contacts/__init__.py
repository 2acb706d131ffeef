"""The names of people, groups and members."""
