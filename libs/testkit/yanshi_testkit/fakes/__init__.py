"""Chat services, models and other servers, faked at the HTTP boundary."""
