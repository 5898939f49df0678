"""The daemon: the till's HTTP API, the terminal page and the control socket, on one event loop."""
