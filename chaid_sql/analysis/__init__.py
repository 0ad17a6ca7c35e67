"""Pure functions of a tree and its totals: wording, rules, gains, risk, importance and pruning."""
