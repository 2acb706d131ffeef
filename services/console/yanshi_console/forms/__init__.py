"""What every form shares: choosing by name, stale tabs, second taps, faults and long work."""
