"""Pictures, voice and files: where they are kept, and how a model puts them into words."""
