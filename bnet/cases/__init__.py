"""Cases in data frames and in files, as people and other tools save them: CSV, xlsx and others."""
