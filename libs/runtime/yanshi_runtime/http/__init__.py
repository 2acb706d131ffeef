"""HTTP in both directions: what every service serves, and every call that leaves."""
