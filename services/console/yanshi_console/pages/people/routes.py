"""The routes of the people and memories pages."""

from fastapi import APIRouter

from yanshi_console.pages.people import memories, persons

router = APIRouter()
router.include_router(persons.router)
router.include_router(memories.router)
