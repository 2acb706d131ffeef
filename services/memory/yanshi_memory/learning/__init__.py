"""The jobs that turn a chat's messages into memories, with their cursors and budgets."""
