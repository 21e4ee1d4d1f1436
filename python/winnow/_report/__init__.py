"""`explain` and `advise`: what they learn from a traced query, and how they put it."""
