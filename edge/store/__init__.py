"""What a terminal keeps: sealed subjects, the audit trail and documents, in one SQLite file."""

from edge.store.database import Store, Transaction
from edge.store.folder import Folder
from edge.store.records import Consent, Donation, Entry, Moment, Record, Sample, Signed, Subject

__all__ = [
    "Consent",
    "Donation",
    "Entry",
    "Folder",
    "Moment",
    "Record",
    "Sample",
    "Signed",
    "Store",
    "Subject",
    "Transaction",
]
