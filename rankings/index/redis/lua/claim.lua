-- Makes a shard the caller's. Arguments: its era as the caller saw it and, to start it from nothing,
-- a new era and the position and token to follow the journal from.
if (call('HGET', shard_key, 'era') or '') ~= ARGV[4] then return 'moved' end
if ARGV[5] then
  call('UNLINK', shard_key, acks)
  call('HSET', shard_key, 'era', ARGV[5], 'position', ARGV[6], 'token', ARGV[7], 'required', 0,
    'run_id', run_id(), 'repairs', 1, 'incomplete', 1)
else
  set_even_if_full('run_id', 'unknown')
end
call('HSET', shard_key, 'owner', owner, 'followed_at', format('%d', now_ms()))
return {}
