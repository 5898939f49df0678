"""Keeps a terminal's store in step with other terminals, through NATS JetStream. It is optional.

history   what is known of a subject's past, and how two copies merge; no I/O
ledger    each subject's history and revision in the store, and which changes wait to go out
wire      membership, and the sealed messages
link      the connection; with `sync`, the only code that needs nats-py
sync      the daemon's task that fetches and sends
member    the terminal's handle on all this, and how far behind it is
joining   join and leave
donations signatures given for retraining
"""
