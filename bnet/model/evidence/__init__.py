"""Evidence, from the forms in which users give it to variable and state numbers."""
