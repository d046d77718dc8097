"""From files on disk to a flight: discovery, ingestion, channels and units."""
