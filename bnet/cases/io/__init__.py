"""A reader and a writer for each kind of file of cases, and how its header and rows are found."""
