"""The playground: a made-up group in the sandbox, where the owner plays every part but one."""
