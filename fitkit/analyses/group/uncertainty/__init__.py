"""What the people's sampling error does to a fit: its price, its adequacy and its intervals."""
