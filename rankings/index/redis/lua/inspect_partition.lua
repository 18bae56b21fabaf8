-- Returns the partition's state, how many of its generations are not served and, if none is, the
-- checkpoint of the one being built.
local shard = read_shard()
local partition = shard and read_partition(shard) or {}
-- Nobody would take over from a builder that died beside a good generation.
if partition.live and partition.next and builder_silence(partition) >= 30 then
  call('HDEL', metadata, 'next', 'builder', 'next_fed_at', 'next_chunks', 'checkpoint')
  partition.next = nil
end
local spare = partition.live and -1 or 0
for _, field in ipairs(call('HKEYS', metadata)) do
  if sub(field, 1, 8) == 'buckets:' then spare = spare + 1 end
end
if partition.live then return {is_behind(shard) and 'behind' or 'ready', spare} end
local checkpoint = partition.next and call('HGET', metadata, 'checkpoint') or ''
return {is_being_built(partition) and 'building' or 'not ready', spare, checkpoint}
