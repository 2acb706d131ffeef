"""`yanshi doctor`: a check for each thing that Yanshi depends on."""
