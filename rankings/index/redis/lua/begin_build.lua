-- Arguments: a name for the new generation, its buckets, and a mode: 'defer' leaves a rebuild under
-- way alone, and 'empty' puts the generation into service at once, for a season with no scores.
-- Last comes `next_kept_for`. From here on the write script feeds it too.
local shard = read_shard()
if not shard then return 'not ready' end
local partition, name, mode = read_partition(shard), ARGV[4], ARGV[6]
if mode == 'defer' and is_being_built(partition) then return 'another rebuild is under way' end

local since = call('ZRANGE', acks, -1, -1, 'WITHSCORES')[2] or format('%d', shard.position)
call('HSET', metadata, 'era', shard.era, 'buckets:' .. name, ARGV[5], 'records:' .. name, 0,
  'ranked:' .. name, 0, 'since:' .. name, since, 'begun_at', call('TIME')[1])
if not partition.live then call('HDEL', metadata, 'live', 'writing') end
if mode == 'empty' then
  call('HSET', metadata, 'live', name)
else
  call('HSET', metadata, 'next', name, 'next_fed_at', call('TIME')[1], 'next_kept_for', ARGV[7])
  -- So that its keys are freed if the builder dies.
  ask_for_repair(false)
end
return {}
