"""The words and signs that people write for a missing value. The patterns suit both Python and DuckDB."""

# Written by programs, and so missing in any column.
ALWAYS_MISSING = r"NA|N/A|n/a|NaN|nan|<NA>|\\N|#N/A|#(?:DIV/0|VALUE|REF|NUM|NULL)!|#NAME\?|###+"

# Missing among numbers or dates. Among labels they are labels.
MISSING_AMONG_FIGURES = (
    rf"(?i:{ALWAYS_MISSING}|n\.? ?[ad]\.?|k\.a\.|null|none|nat|missing|unknown|refused|suppressed|don['’]?t know"
    r"|not (?:available|applicable|stated)|no (?:data|answer)|\(blank\)"
    r"|#nv|#[a-z¡/0]+[!?]|err:\d{3}|[-–—.…?:*_]+|\.[a-z]|: [a-z]{1,3}|\[(?:[a-z]|low)\]|\([a-z]{1,2}\)"
    r"|0000-00-00(?: 00:00:00)?)"
)
