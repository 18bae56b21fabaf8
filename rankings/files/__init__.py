"""Imports and exports. `importing.checked` runs the first three steps, and `apply` the last.

1. A source gives Scores: `scorefiles` (over `parsers`) or `sorted_sets`.
2. `validating` makes Rows of those that their boards admit, and `scratch` sorts them by player.
3. `versions` finds the imports that the file replaces, and `matching` compares each Row with the
   ledger. `overlaps` and `lookalikes` stop where only the file's owner can tell what is meant,
   and `limits` where a standing would not hold its new Rows.
4. `replacing` voids what the file takes the place of, and `writing` submits the new Rows.

`previewing` shows the outcome between 3 and 4. `undoing` takes back an import, whole or dead.
"""
