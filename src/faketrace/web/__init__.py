"""`faketrace serve`: a local page and a JSON API."""
