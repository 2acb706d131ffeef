"""Text as it enters: from requests, files and YAML."""
