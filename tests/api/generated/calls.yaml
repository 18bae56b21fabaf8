# What each generated client does, in turn, on a new site. Every operation must be here.
# `answer` is a part of what the client must give back: a list whole, an object some of its fields.

- call: save_board
  path: {slug: cup}
  body: {period: manual, rewards: [{name: gold, top: 1}], columns: [{name: gd}]}
  answer: {slug: cup, period: manual, season: null, columns: [{name: gd, order: high}]}
- call: save_season
  path: &spring {slug: cup, season: spring}
  body: {starts_at: "2020-01-01T00:00:00Z", ends_at: "2990-01-01T00:00:00Z"}
  answer: {season: spring, state: open}
- call: save_season
  path: &later {slug: cup, season: later}
  body: {starts_at: "2990-01-01T00:00:00Z", ends_at: "2991-01-01T00:00:00Z"}
  answer: {state: upcoming}
- call: cancel_season
  path: *later
- call: list_seasons
  path: {slug: cup}
  answer: {data: [{season: spring}]}
- call: get_board
  path: {slug: cup}
  answer: {season: spring, rule: add}
- call: list_boards
  query: {limit: 1}
  answer: {data: [{slug: cup}], next_cursor: cup}

# Only what the manual calls required.
- call: submit_score
  body: {user_id: ann, points: 1}
  answer: {board: main, score: 1, rank: 1}
- call: submit_batch
  body:
    scores:
      - {board: cup, user_id: Ann/Bo, points: 5, columns: {gd: 2}, event_id: m1}
      - {board: cup, user_id: cy, points: 3, event_id: m2}
  answer: {data: [{rank: 1, columns: {gd: 2}}, {rank: 2}]}
- call: submit_score
  body: {board: cup, user_id: cy, points: 4, event_id: m2}
  status: 409
  answer: {code: event_conflict}
- call: list_scores
  query: {board: cup, user_id: [cy, Ann/Bo]}
  answer: {total: 2, data: [{user_id: Ann/Bo}, {user_id: cy}]}
- call: get_score
  path: {user_id: Ann/Bo}
  query: {board: cup}
  answer: {rank: 1, score: 5}
- call: list_scores_around
  path: &cy {user_id: cy}
  query: {board: cup, span: 0}
  answer: {data: [{rank: 2}]}
- call: list_friends
  body: {board: cup, user_ids: [cy]}
  answer: {data: [{rank: 2, rank_among: 1}]}
- call: save_player
  path: *cy
  body: {user_name: Cy}
  answer: {user_name: Cy, country: null}
- call: get_player
  path: *cy
  answer: {finishes: [{board: cup, rank: 2}]}
- call: list_changes
  query: {limit: 1}
  answer: {data: [{type: score, user_id: ann}], more: true}

- call: list_events
  query: {user_id: cy}
  answer: {data: [{event_id: m2, points: 3}]}
- call: void_events
  body: {user_id: cy}
  answer: {id: 1, total: 1}
- call: get_void
  path: {void_id: 1}
  answer: {state: voided}
- call: restore_void
  path: {void_id: 1}
  answer: {state: restored}
- call: list_voids
  answer: {data: [{id: 1}], next_cursor: null}
- call: void_match
  path: {event_id: m2}
  query: {board: cup}
  answer: {voided: 1}
- call: ban_player
  path: *cy
- call: unban_player
  path: *cy
- call: export_player
  path: *cy
  answer: {user_name: Cy, events: [{voided: true}]}
- call: erase_player
  path: *cy

- call: close_season
  path: *spring
  query: {skip_grace: true}
  answer: {state: archived, revision: 1}
- call: export_standings
  path: *spring
  answer: "rank,user_id,user_name,country,score,gd\n1,Ann/Bo,Ann/Bo,,5,2\n"
- call: export_standings
  path: *spring
  query: {format: json, top: 1}
  answer: [{rank: 1, user_id: Ann/Bo}]
- call: list_grants
  query: {state: open}
  answer: {data: [{id: 1, reward: gold}]}
- call: claim_grant
  path: {grant_id: 1}
  body: {claim_id: c1}
  answer: {state: claimed, duplicate: false}
- call: delete_board
  path: {slug: cup}
  query: {confirm: cup}

- call: save_board
  path: {slug: blitz}
  body: {rule: latest, grouped: true, writers: players, min_points: 0, max_points: 4000}
  answer: {grouped: true}
- call: submit_game
  body: {game_id: g1, board: blitz, group: eu, players: [{user_id: ann, rating: 1500, games: 1}]}
  answer: {data: [{score: 1500, group: eu}]}
- call: save_group
  path: {slug: blitz, group: eu}
  body: {name: Europe}
  answer: {name: Europe}
- call: list_groups
  path: {slug: blitz}
  answer: {data: [{group: eu}]}
- call: create_token
  path: {user_id: ann}
  body: {}
  answer: {user_id: ann}
- call: create_guest
  body: {}
  answer: {expires_at: null}
