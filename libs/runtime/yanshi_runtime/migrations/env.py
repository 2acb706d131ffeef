"""Alembic's entry point. The caller supplies the connection and owns its transaction."""

from alembic import context

given = context.config.attributes
context.configure(**given, render_as_batch=True)
context.run_migrations()
