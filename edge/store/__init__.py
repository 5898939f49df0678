"""What a terminal keeps: sealed subjects, the audit trail and documents, in one SQLite file."""

from edge.store.database import Store, Transaction
from edge.store.folder import Folder
from edge.store.records import Consent, Entry, Moment, Record, Signed, Subject

__all__ = [
    "Consent",
    "Entry",
    "Folder",
    "Moment",
    "Record",
    "Signed",
    "Store",
    "Subject",
    "Transaction",
]
