# What every client must do. Each runs all of this against a real server, through a proxy that
# drops every third answer. A scenario is a list of steps, of three kinds:
#
#   call: a method of the client, with `args`. It has a key, unless `client` gives other options.
#     expect, error   What its result or its error has. "..." is anything but null.
#     times           Repeats `args.scores`.
#     faults          What the proxy does to the answers in turn, in place of dropping a third.
#     requests        How many requests the proxy saw; `dropped`, how many at least it dropped.
#     sent            What their body had, which must be the same in each.
#     pauses          The fewest seconds between them.
#   http: a request that bypasses the client and the proxy, with `body`, `expect` and `eventually`.
#   sign: the headers of a webhook with this body, sent `age` seconds ago.
#
# `save: name` keeps a step's outcome as $name. $board is a new slug in each scenario.
# A driver passes a number as its language's int or float, and digits in quotes as its exact type.

1,000 scores count exactly once:
  - &board {http: PUT /v1/boards/$board, body: {period: none}}
  - call: submit_each
    times: 250
    args:
      scores:
        - &ann {board: $board, user_id: ann, points: 1}
        - &bo {board: $board, user_id: bo, points: 2}
        - &cy {board: $board, user_id: cy, points: 3}
        - &di {board: $board, user_id: di, points: 4}
    dropped: 499
  - http: GET /v1/scores?board=$board
    expect: {data: [{score: 1000}, {score: 750}, {score: 500}, {score: 250}]}

a batch counts once:
  - *board
  - call: submit_batch
    args: {scores: [*ann, *bo, *ann]}
    faults: [drop, cut]
    sent: {scores: [&stamped {event_id: ..., at: ...}, *stamped, *stamped]}
    expect: [{user_id: ann, duplicate: true}, {user_id: bo, score: 2, rank: 1}, {score: 2}]

every field of a score arrives:
  - http: PUT /v1/boards/$board
    body: {period: none, rule: latest, decimals: 3, columns: [{name: gd}, {name: xg, decimals: 2}]}
  - call: submit
    faults: []
    args:
      board: $board
      user_id: $board
      points: 83.456
      columns: {gd: -2, xg: 0.25}
      event_id: match-81
      at: $yesterday
      version: 7
      country: SE
      avatar_url: https://example.com/ann.png
      user_name: &name "Åsa \"🏁\" \\ <b> 1e5"
      metadata: &metadata {score: 12, laps: [1.5, true, null], note: "a\n\t\"b\" \\u0041 😀"}
    sent: {event_id: match-81, version: 7}
    expect: {board: $board, season: all, score: 83.456, rank: 1, changed: true, duplicate: false,
             columns: &columns {gd: -2, xg: 0.25}}
  - http: GET /v1/scores?board=$board&metadata=true
    expect: &whole
      total: 1
      data:
        - {rank: 1, position: 1, user_id: $board, user_name: *name, country: SE, score: 83.456,
           avatar_url: "https://example.com/ann.png", columns: *columns, metadata: *metadata}
  - {call: top, args: {board: $board, metadata: true}, expect: *whole}

a score's own time picks its season:
  - {http: PUT /v1/boards/$board, body: {period: daily}}
  - call: submit
    args: {<<: *ann, at: "2020-01-01T23:30:00-02:00"}
    error: {code: season_closed, status: 409}

the last score that was given is the latest:
  - {http: PUT /v1/boards/$board, body: {rule: latest}}
  - call: submit_batch
    args:
      scores: [{<<: *ann, points: 6}, {<<: *ann, points: 5}, {<<: *ann, points: 4},
               {<<: *ann, points: 3}, {<<: *ann, points: 2}, *ann]
    faults: []
    expect: [{score: 6}, {score: 5}, {score: 4}, {score: 3}, {score: 2}, {score: 1}]

64-bit scores stay exact:
  - {http: PUT /v1/boards/$board, body: {period: none, columns: [{name: low}]}}
  - call: submit
    args: {<<: *ann, points: &most "9223372036854775807", columns: {low: &least "-9223372036854775808"}}
    expect: &extremes {score: *most, columns: {low: *least}}
  - {call: submit, args: {<<: *bo, points: &odd "9007199254740993"}, expect: {score: *odd}}
  - {call: top, args: {board: $board}, expect: {data: [*extremes, {score: *odd}]}}
  - {call: standing, args: {board: $board, user_id: ann}, expect: *extremes}
  - {call: submit, args: *ann, error: {code: out_of_range}}
  - {http: PUT /v1/boards/$board-fine, body: {period: none, decimals: 6}}
  - call: submit_batch
    args:
      scores:
        - {board: $board-fine, user_id: ann, points: &fine "9223372036854.775807"}
        - {board: $board-fine, user_id: bo, points: "0.000001"}
        - {board: $board-fine, user_id: cy, points: 0.30000000000000004}
        - {board: $board-fine, user_id: di, points: 0}
    expect: [{score: *fine}, {score: "0.000001"}, {score: "0.3"}, {score: "0"}]

ranks are read with no key:
  - *board
  - &four {call: submit_batch, args: {scores: [{<<: *ann, country: NZ}, *bo, *cy, *di]}}
  - call: top
    client: {}
    args: {board: $board, season: all, limit: 2, page: 2}
    expect: {board: $board, season: all, total: 4, data: [{user_id: bo, rank: 3}, {user_id: ann}]}
  - {call: top, client: {}, args: {board: $board, country: NZ}, expect: {data: [{rank: 1, score: 1}]}}
  - call: standing
    client: {}
    args: {board: $board, user_id: cy}
    expect: {rank: 2, position: 2, total: 4, score: 3, season: all, percentile: ...}
  - call: around
    client: {}
    args: {board: $board, user_id: cy, span: 1}
    expect: {data: [{user_id: di}, {user_id: cy}, {user_id: bo}]}
  - {call: standing, args: {board: $board, user_id: nobody}, error: {code: not_ranked, status: 404}}
  - {call: top, args: {board: $board, season: "1999"}, error: {code: unknown_season}}

entries come page after page:
  - *board
  - {call: entries, args: {board: $board}, expect: []}
  - *four
  - call: entries
    args: {board: $board, page_size: 3}
    expect: &all [{user_id: di}, {user_id: cy}, {user_id: bo}, {user_id: ann}]
  - {call: entries, args: {board: $board, page_size: 2}, faults: [], requests: 2, expect: *all}
  - call: entries
    args: {board: $board, page_size: 2}
    faults: [null, {status: 403}]
    error: {status: 403}

an id stays an id in a path:
  - *board
  - {call: submit, args: {<<: *ann, user_id: &id "x/around?a=1&b #%2F+é😀"}}
  - {call: standing, args: {board: $board, user_id: *id}, expect: {user_id: *id}}
  - {call: around, args: {board: $board, user_id: *id}, expect: {data: [{user_id: *id}]}}
  - {call: around, args: {board: $board, user_id: .}, error: {code: invalid}, requests: 0}

a missing board is not main, and a missing player is nobody:
  - &no_board {call: top, args: {board: null}, error: {code: unknown_board}}
  - {<<: *no_board, call: entries}
  - {<<: *no_board, call: standing, args: {board: null, user_id: ann}}
  - {<<: *no_board, call: around, args: {board: null, user_id: ann}}
  - {<<: *no_board, call: friends, args: {board: null, user_ids: [ann]}}
  - {<<: *no_board, call: submit, args: {<<: *ann, board: null}}
  - {call: create_token, args: {user_id: null}, error: {code: invalid}, requests: 0}

a refusal has its code and is not retried:
  - *board
  - {call: submit, args: {<<: *ann, event_id: one}}
  - call: submit
    args: {<<: *ann, event_id: one, points: 5}
    faults: []
    requests: 1
    error: {code: event_conflict, status: 409, temporary: false, detail: ...}
  - {call: submit, args: {<<: *ann, board: nowhere}, error: {code: unknown_board}}
  - {call: submit, client: {key: rk_wrong}, args: *ann, error: {code: unauthorized, status: 401}}

whatever may be retried is:
  - *board
  - call: submit
    args: *ann
    faults: [{status: 500}, {status: 502}, {status: 408}, {status: 429}, {status: 200}, cut, drop]
    requests: 8
    sent: *stamped
    expect: {score: 1, duplicate: true}
  - call: submit
    client: {key: $key, timeout_ms: 500}
    args: *ann
    faults: [hang]
    expect: {score: 2}

pauses grow, and follow Retry-After:
  - *board
  - call: submit
    client: {key: $key, backoff_ms: 20}
    args: *ann
    faults: [{status: 503}, {status: 503}, {status: 503}, {status: 429, headers: {Retry-After: "1"}}]
    pauses: [0.008, 0.018, 0.038, 1]
  - call: submit
    args: *ann
    faults: [{status: 429, headers: {Retry-After: "3600"}, body: '{"code": "too_many_requests"}'}]
    requests: 1
    error: {code: too_many_requests, temporary: true, retry_after: 3600}
  - call: submit
    args: *ann
    faults: [{status: 503, headers: {Retry-After: "Thu, 01 Jan 2099 00:00:00 GMT"}}]
    requests: 1
    error: {status: 503}

a score that was given up on can be sent again:
  - *board
  - call: submit
    client: {key: $key, attempts: 2}
    args: *ann
    faults: [{status: 504}, {status: 504}]
    requests: 2
    error: {code: unreachable, status: 504, temporary: true, scores: [*stamped]}
    save: failure
  - call: submit
    args: {<<: *ann, event_id: $failure.scores.0.event_id, at: $failure.scores.0.at}
    expect: {score: 1, duplicate: true}

a redirect is not taken for a receipt:
  - *board
  - call: submit
    args: *ann
    faults: [{status: 302, headers: {Location: /v1/scores}}]
    requests: 1
    error: {code: unreachable, status: 302, temporary: false}

webhooks are verified:
  - sign: &message >-
      {"type":"season.archived","data":{"board":"main","season":"vår","revision":1}}
    save: signed
  - call: verify_webhook
    args: &genuine {secret: $secret, headers: $signed, body: *message}
    expect: {type: season.archived, board: main, season: vår, revision: 1}
  - call: verify_webhook
    args:
      <<: *genuine
      headers:
        webhook-id: msg_1
        webhook-timestamp: $signed.Webhook-Timestamp
        webhook-signature: v1,b2xk $signed.Webhook-Signature
    expect: {revision: 1}
  - &forged
    call: verify_webhook
    args: {<<: *genuine, body: '{"type":"ping","data":{}}'}
    error: {code: invalid_signature, temporary: false}
  - {<<: *forged, args: {<<: *genuine, secret: whsec_b3RoZXI=}}
  - {<<: *forged, args: {<<: *genuine, secret: ""}}
  - {<<: *forged, args: {<<: *genuine, headers: {}}}
  - {sign: &ping '{"type":"ping","data":{}}', save: signed}
  - {call: verify_webhook, args: {<<: *genuine, body: *ping}, expect: {type: ping, board: null}}
  - {<<: *forged, args: {<<: *genuine, body: "\uFEFF{\"type\":\"ping\",\"data\":{}}"}}
  - {sign: *message, age: 400, save: signed}
  - {<<: *forged, args: *genuine}
  - {sign: *message, age: -400, save: signed}
  - {<<: *forged, args: *genuine}

friends are ranked among themselves:
  - *board
  - *four
  - call: friends
    client: {}
    args: {board: $board, user_ids: [ann, nobody, cy]}
    expect: {total: 4, data: [{user_id: cy, rank: 2, rank_among: 1}, {user_id: ann, rank_among: 2}]}
  - {call: friends, args: {board: $board, season: all, user_ids: []}, expect: {data: []}}

boards come page after page:
  - {http: PUT /v1/boards/$board-a, body: &laps {name: Laps, rule: best, order: low, decimals: 3}}
  - {http: PUT /v1/boards/$board-b, body: {min_points: 1, columns: [{name: gd}]}}
  - {http: PUT /v1/boards/$board-c, body: {period: none, format: time}}
  - call: boards
    args: {prefix: $board, page_size: 2}
    expect: [*laps, {slug: $board-b, season: ...}, {slug: $board-c, period: none, format: time}]

each group is a table:
  - {http: PUT /v1/boards/$board, body: {period: none, grouped: true}}
  - call: submit_batch
    args: {scores: [{<<: *ann, group: red}, {<<: *bo, group: red}, {<<: *cy, group: a&b}]}
    expect: [{group: red, rank: 2}, {group: red, rank: 1}, {group: a&b, rank: 1}]
  - {call: top, args: {board: $board, group: a&b}, expect: {total: 1, data: [{user_id: cy}]}}
  - {call: entries, args: {board: $board, group: red, page_size: 1}, expect: [{rank: 1}, {rank: 2}]}
  - {call: standing, args: {board: $board, group: red, user_id: ann}, expect: {rank: 2, total: 2}}
  - {call: friends, args: {board: $board, group: red, user_ids: [ann, cy]}, expect: {data: [{rank: 2}]}}

a league seats its players:
  - http: PUT /v1/boards/$board
    body: {period: yearly, league: {tiers: [bronze, gold], size: 3, promote: 1, relegate: 1}}
  - {call: submit, args: *ann, expect: {tier: bronze, group: bronze-1}}
  - call: standing
    args: {board: $board, user_id: ann}
    expect: {tier: bronze, group: bronze-1, zone: promotion}

a guest writes their own scores:
  - {http: PUT /v1/boards/$board, body: &open {period: none, writers: players, min_points: 0, max_points: 9}}
  - {call: create_guest, client: {}, args: {user_name: Åsa}, expect: {expires_at: null}, save: guest}
  - call: submit
    client: &guest {token: $guest.token}
    args: {board: $board, points: 5}
    faults: [drop]
    sent: {event_id: ..., at: null}
    expect: {user_id: $guest.user_id, score: 5, rank: 1}
  - {call: submit_each, client: *guest, times: 60, args: {scores: [{board: $board, points: 1}]}}
  - {call: top, client: *guest, args: {board: $board}, expect: {data: [{user_name: Åsa, score: 65}]}}
  - {call: submit, client: *guest, args: *ann, error: {code: forbidden}}
  - {call: create_guest, client: {}, expect: {token: ...}}

a server gives its players tokens:
  - {http: PUT /v1/boards/$board, body: {<<: *open, grouped: true, visibility: private}}
  - call: create_token
    args: {user_id: Ann/Bo, expires_in: 600, groups: [red]}
    sent: {expires_in: 600}
    expect: {user_id: Ann/Bo, expires_at: ...}
    save: player
  - call: submit
    client: &player {token: $player.token}
    args: {board: $board, group: red, points: 5}
    expect: {user_id: Ann/Bo, score: 5}
  - {call: submit, client: *player, args: {board: $board, group: blue, points: 5}, error: {status: 403}}
  - {call: top, client: *player, args: {board: $board, group: red}, expect: {total: 1}}
  - {call: top, client: {}, args: {board: $board, group: red}, error: {code: unknown_board}}

a grant is claimed once:
  - http: PUT /v1/boards/$board
    body: {period: manual, rewards: [{name: champion, top: 1}, {name: podium, top: 3}]}
  - http: PUT /v1/boards/$board/seasons/cup
    body: {starts_at: $yesterday, ends_at: "2099-01-01T00:00:00Z"}
  - *four
  - {http: POST /v1/boards/$board/seasons/cup/close, body: {skip_grace: true}}
  - http: GET /v1/grants?board=$board
    eventually: true
    expect: {data: [..., ..., ...]}
  - call: grants
    args: {board: $board, season: cup, page_size: 2}
    expect: [{state: open}, {state: open}, {state: open}]
  - call: grants
    args: {board: $board, user_id: di}
    expect: [{board: $board, season: cup, user_id: di, reward: champion, rank: 1, deserved: true}]
    save: won
  - call: claim
    args: {grant_id: $won.0.id, claim_id: payment-1}
    faults: [drop]
    expect: {id: $won.0.id, state: claimed, duplicate: true}
  - {call: claim, args: {grant_id: $won.0.id, claim_id: payment-2}, error: {code: already_claimed}}
  - {call: grants, args: {board: $board, state: open}, expect: [{reward: podium}, {reward: podium}]}
