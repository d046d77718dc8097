"""Ground radars: one stream a track."""
