"""What the readers and writers of several formats have in common."""
