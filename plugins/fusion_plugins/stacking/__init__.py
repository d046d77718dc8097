"""Fault prediction by stacking: from a table of equipment records, or from labelled flights."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
