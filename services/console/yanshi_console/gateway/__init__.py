"""SignedTokens API calls on to the services."""
