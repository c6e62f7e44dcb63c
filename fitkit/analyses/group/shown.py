VERDICTS = {
    "best": "closest",
    "tie": "tied",
    "uncertain": "not clearly worse",
    "unresolved": "unresolved",
    "close": "a close call",
    "worse": "clearly worse",
}
