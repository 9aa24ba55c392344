"""Turn what users pass into a `Design`. Every check on the data is made here."""
