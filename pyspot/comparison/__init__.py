"""What the commands that compare algorithms share: sampling units, estimability, pairs and their wording."""
