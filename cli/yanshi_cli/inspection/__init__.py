"""Reads a running Yanshi: the audit, a run, the archive and the bill."""
