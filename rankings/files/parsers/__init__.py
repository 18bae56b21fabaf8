"""Turns a file into scores, in four stages. `rankings.files.scorefiles` runs them.

1. The format gives `records`: `delimited` (over `texts`), `workbooks` or `json_files`.
2. `columns` picks a column for each field from its `candidates`, which go by known `headings` and
   by `samples` of the cells, or else by `board_columns`. `tables` finds them in each record.
3. `cells` makes a Score of a row, with `numbers`, `dates`, `countries` and `names`.
4. `rows` looks for signs of a wrong table: `unfinished`, `summaries`, `namesakes`, `positions`.
"""
