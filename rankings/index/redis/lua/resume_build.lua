-- Arguments: a name for the new builder, and the checkpoint that it will go on from. The write
-- script has fed the generation all along, so it lacks only what the scan has yet to reach.
local shard = read_shard()
local partition = shard and read_partition(shard) or {}
if not partition.next or is_being_built(partition)
    or call('HGET', metadata, 'checkpoint') ~= ARGV[5] then
  return 'another rebuild is under way'
end
call('HSET', metadata, 'builder', ARGV[4], 'next_fed_at', call('TIME')[1], 'next_chunks', 0)
return {}
