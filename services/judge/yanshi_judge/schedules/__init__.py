"""Turns that the clock opens: schedules, a chat's routines, and the working calendar."""
