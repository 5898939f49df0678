"""One module a protocol. A driver does no I/O: bytes go in, and samples and requests come out."""
