"""Fitting and running the chain of plugins, one block of time at a time.

Start at `fitting.fit` and `comparing.ByModel.judge`, to which `running.run` leads.

    Opening a flight    opening, deriving; then view, with matching, puts it in a baseline's terms
    Running plugins     recipe orders them; chain fits them on a sample; passage feeds them a block
    Scoring             scoring goes block by block; spreading shares that among workers
    Fitting             selection and signals choose the channels; folds holds recordings out;
                        standard, customs, bands and precedents are learned beside the chain;
                        model saves it all, with its requirements; baseline_warnings
    With no baseline    survey runs labelling, monitoring and the limits; tidying merges the events
    Judging             judging makes the result, with explanation and assessing
    Ruling out nominal  omissions: what was not judged. vouching: what the model cannot speak for,
                        by its customs, which are made of ends, copies and unjudged
"""
