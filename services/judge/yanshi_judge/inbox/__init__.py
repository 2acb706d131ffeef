"""What only the owner can settle: numbered items, and the owner's answers to them."""
