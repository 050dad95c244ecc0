"""Planning, writing and guarding a reply."""
