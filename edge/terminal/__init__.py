"""Sessions and policy: the one owner of pad and store, and the doors to it."""
