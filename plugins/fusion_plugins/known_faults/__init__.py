"""Recognising and naming the faults that were labelled before."""
