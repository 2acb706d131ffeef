"""How a query is read and its candidates are ranked: pure functions, in Chinese and English."""
