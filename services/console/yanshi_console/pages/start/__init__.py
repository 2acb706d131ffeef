"""First run: a checklist from nothing to a twin in `shadow` mode."""
