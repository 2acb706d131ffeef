"""The commands that work on history: import, report, and the persona made from it."""
