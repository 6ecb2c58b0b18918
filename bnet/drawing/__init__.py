"""Pictures: what each card says, where it goes, and how it is painted."""
