"""Judge: should the twin speak now?"""
