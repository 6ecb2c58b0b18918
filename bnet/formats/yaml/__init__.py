"""bnet's own format, from YAML text to a document and back."""
