"""What the columns and rows of a DataFrame mean."""
