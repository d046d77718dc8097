"""Results, models and flights in a notebook: as HTML, and as data frames."""
