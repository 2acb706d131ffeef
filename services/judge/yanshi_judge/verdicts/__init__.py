"""Whether to speak: the guards, the judge model, and the record of each run."""
