"""What every report shares: the page's frame, its tables, figures and references. It knows no analysis."""
