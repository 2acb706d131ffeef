"""People and memory: whom the twin knows, what it believes and why, and the owner's say in both."""

from yanshi_console.pages.people import memories, persons
from yanshi_console.site.routing import Pages

pages = Pages()
pages.routes = persons.pages.routes + memories.pages.routes
