"""Events and requests over NATS: the journal, the consumers, and what is set aside."""
