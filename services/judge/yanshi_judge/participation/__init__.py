"""Whether the owner would have spoken, which decides where the judge model is asked."""
