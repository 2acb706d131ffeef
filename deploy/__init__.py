"""Ways to run Yanshi on a server, and the code that writes their generated parts."""
