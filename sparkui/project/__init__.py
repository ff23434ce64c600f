"""The user's work: the document, the edits that change it, and the folder that keeps it."""
