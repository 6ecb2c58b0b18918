"""Variables, tables and evidence as plain frozen data, and their validation."""
