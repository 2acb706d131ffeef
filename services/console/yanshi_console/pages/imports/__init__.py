"""Import: a preview of uploaded or pasted history, and each import and link afterwards."""
