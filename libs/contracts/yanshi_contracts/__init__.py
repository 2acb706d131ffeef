"""Every event, request and API body that crosses a service boundary."""
