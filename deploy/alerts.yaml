# Example alerts for Prometheus, which scrapes Rostrum as the job `rostrum`.
groups:
  - name: rostrum
    rules:
      - alert: RostrumDown
        expr: up{job="rostrum"} == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
      - alert: RostrumDatabaseDown
        expr: rostrum_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The database does not answer, so writes are refused."
      - alert: RostrumWritesFail
        expr: rostrum_database_writable == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The database answers but takes no writes. It may be read-only or full."
      - alert: RostrumFailing
        expr: sum(rate(rostrum_requests_total{status=~"5.."}[5m])) / sum(rate(rostrum_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Over 1% of requests fail."
      - alert: RostrumSlow
        expr: histogram_quantile(0.99, sum by (le, route) (rate(rostrum_request_seconds_bucket{route=~"scores|player|around|games"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred {{ $labels.route }} requests takes over 250 ms."
      - alert: RostrumRedisDown
        expr: rostrum_redis_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Redis does not answer, so ranks come slowly from SQL, or not at all."
      - alert: RostrumCassandraDown
        expr: rostrum_cassandra_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Cassandra does not answer, so ranks come slowly from SQL, or not at all."
      - alert: RostrumIndexNotReady
        expr: rostrum_index_seasons{state!="ready"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some seasons are {{ $labels.state }} in Redis. It may be out of memory."
      - alert: RostrumOutboxStuck
        expr: rostrum_outbox_age_seconds > 60
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Committed scores are not reaching Redis."
      - alert: RostrumSeasonOverdue
        expr: rostrum_seasons_overdue > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A season has ended and is not archived. The worker may be down."
      - alert: RostrumQueueUnattended
        expr: rostrum_queue_up == 0 or rostrum_queue_consumers == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "The broker is down, or no consumer is connected."
      - alert: RostrumQueueBehind
        expr: rostrum_queue_messages > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages are waiting."
      - alert: RostrumDeadLetters
        expr: rostrum_queue_dead_letters > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Messages were set aside. `rostrum list_dead_letters` says why."
      - alert: RostrumFeedBehind
        expr: rostrum_feed_lag_seconds > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Changes are not reaching the feed's topic. The server's log says why."
      - alert: RostrumFeedAboutToLoseChanges
        expr: rostrum_feed_lag_seconds > 5 * 86400
        labels: {severity: page}
        annotations:
          summary: "The feed's topic is five days behind, and the journal waits for seven."
      - alert: RostrumFeedGap
        expr: time() - rostrum_feed_gap_timestamp_seconds < 86400
        labels: {severity: page}
        annotations:
          summary: "The feed's topic was reset after a gap or a restore. Readers must start again from exports."
