-- Arguments: the builder, the number of this chunk (from 1), packed updates, and perhaps the
-- checkpoint that they reach. That is stored with the data, so a Redis that loses one loses both.
local shard = read_shard()
local gen = shard and read_partition(shard).next
local builder, chunks = unpack(call('HMGET', metadata, 'builder', 'next_chunks'))
-- After a failover, the chunks that the new primary never got show as a skip in their numbers.
if not gen or builder ~= ARGV[4] or chunks + 1 < tonumber(ARGV[5]) then
  return 'another rebuild took over, or Redis lost part of this one'
end
apply_all(gen, ARGV[6])
call('HSET', metadata, 'next_fed_at', call('TIME')[1], 'next_chunks', ARGV[5])
if ARGV[7] then call('HSET', metadata, 'checkpoint', ARGV[7]) end
return {}
