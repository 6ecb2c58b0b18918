"""Cases in data frames and in files, as people and other tools save them: CSV, xlsx and others.

`io` turns a file into a header and blocks of text. `interpreter` says what that text means, and
`frames` turns the result into evidence.

One value in one row is called a field here, since a cell is an interval that inference makes.
Messages call it a cell, as a spreadsheet does.
"""
