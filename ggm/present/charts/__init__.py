"""Every figure, as a drawing that the report, the exports and notebooks share."""
