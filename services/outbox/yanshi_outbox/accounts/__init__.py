"""Each account's driver, login, health and socket."""
