-- Arguments: the generation being built, the number of this chunk (from 1), and packed updates.
local shard = read_shard()
local gen = shard and read_partition(shard).next
-- After a failover, the chunks that the new primary never got show as a skip in their numbers.
if not gen or gen.name ~= ARGV[4] or call('HGET', metadata, 'next_chunks') + 1 < tonumber(ARGV[5]) then
  return 'another rebuild took over, or Redis lost part of this one'
end
apply_all(gen, ARGV[6])
call('HSET', metadata, 'next_fed_at', call('TIME')[1], 'next_chunks', ARGV[5])
return {}
