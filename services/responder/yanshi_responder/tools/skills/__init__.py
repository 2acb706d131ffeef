"""Skills as tools, and the jail in which their scripts run."""
