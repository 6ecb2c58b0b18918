"""bnet's own format: YAML text or Python data to a document, and a document to a model."""
