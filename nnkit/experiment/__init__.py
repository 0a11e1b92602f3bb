"""Comparisons of models across data sets, from a YAML config.

`runner` takes a config through these folders in order. Each imports only from those before it.

    config/    the text, to a `Study` of checked sections
    data/      each data section, to a `Case` that holds a `Dataset`
    trials/    each model section, to a `Recipe` for each case, and a `Trial` for each fold
    results/   each `TrialResult`, to the store, the ranking and the report
"""
