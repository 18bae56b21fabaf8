-- Arguments: a name for the caller if it is following the journal ('' if it only looks), and how
-- many entries' acks it wants. Returns the fields of a ShardState; see follower.py.
local shard, follower, now = read_shard(), ARGV[4], now_ms()
if shard and follower ~= '' then set_even_if_full('followed_at', format('%d', now)) end
local fields = call('HMGET', shard_key, 'owner', 'era', 'position', 'token', 'required',
  'followed_at', 'repairs', 'incomplete', 'replayer', 'replaying_until')
local found, newest = {}, {}
if shard and follower ~= '' then
  found = call('ZRANGEBYSCORE', acks, 0, format('%d', shard.position + ARGV[5]), 'WITHSCORES')
  newest = call('ZRANGE', acks, -1, -1, 'WITHSCORES')
end
local server = run_id()
return {
  fields[1] or '', fields[2] or '', fields[3] or 0, fields[4] or 0, fields[5] or 0, server,
  (shard and shard.run_id ~= server) and 1 or 0,
  fields[6] or 0, now - (fields[6] or 0), fields[7] or 0, fields[8] and 1 or 0,
  (fields[9] and fields[9] ~= follower and tonumber(fields[10]) > now) and 1 or 0,
  found, newest,
}
