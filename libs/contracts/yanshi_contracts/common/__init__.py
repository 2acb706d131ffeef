"""What every service shares: the kinds of contract, value types, words and acts of privacy."""
