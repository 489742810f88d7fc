"""Several systems' results side by side: as tables, and as one page."""
