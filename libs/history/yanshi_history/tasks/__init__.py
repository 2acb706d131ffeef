"""Long work on history, as a client of the API. A command and a service's child both run it."""
