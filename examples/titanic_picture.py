"""Draw who survived the Titanic. Writes titanic.svg and titanic.html into the current folder."""

from pathlib import Path

import chaid_sql

counts = Path(__file__).with_name("titanic.csv")
tree = chaid_sql.grow(None, counts, target="survived", frequency="people")

tree.to_svg("titanic.svg")
tree.to_html("titanic.html", title="Who survived the Titanic")
print("Wrote titanic.svg and titanic.html")
