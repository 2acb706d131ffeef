"""From a callback or a frame to what it says."""
