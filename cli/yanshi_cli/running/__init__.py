"""`yanshi up` and `yanshi serve`: the processes that the services run in."""
