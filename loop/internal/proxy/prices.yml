# US dollars per million tokens.
