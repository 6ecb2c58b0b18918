"""Other tools' files and objects."""
