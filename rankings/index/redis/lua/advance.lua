-- Moves a shard's position on. Arguments: its era, position and run id as the caller saw them, the
-- new position and its token, the id that reads are to wait for, the caller's name if it has more
-- to replay, and the acks that it relies on. Any of those may have been lost since.
local shard = read_shard()
if not shard or shard.era ~= ARGV[4] or shard.position ~= tonumber(ARGV[5]) then return 'moved' end
if run_id() ~= ARGV[6] or undelivered < 0 then return 'restarted' end
for i = 11, #ARGV do
  if not call('ZSCORE', acks, ARGV[i]) then return 'lost' end
end
call('ZREMRANGEBYSCORE', acks, 0, ARGV[7])
-- An old snapshot may also have brought back tables that were dropped, or lack new ones.
if shard.run_id ~= ARGV[6] then ask_for_repair(false) end
call('HSET', shard_key, 'position', ARGV[7], 'token', ARGV[8], 'run_id', ARGV[6],
  'required', format('%d', math.max(shard.required, ARGV[9])), 'replayer', ARGV[10],
  'replaying_until', format('%d', ARGV[10] == '' and 0 or now_ms() + 2000))
return {}
