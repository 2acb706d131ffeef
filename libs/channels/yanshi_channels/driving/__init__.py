"""What drivers share. Only the outbox runs a driver, since they hold the credentials."""
