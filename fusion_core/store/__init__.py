"""The Zarr store: its format, its writers and the aligned view."""
