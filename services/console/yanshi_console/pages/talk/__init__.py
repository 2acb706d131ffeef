"""Talk: a lasting chat with the twin or the coach, in the sandbox. It can be the owner's chat."""
