"""Reading the archive as a person does: by chat, by time and by word."""
