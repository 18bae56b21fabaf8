-- Returns the partition's state, and how many of its generations are neither served nor wanted.
local shard = read_shard()
local partition = shard and read_partition(shard) or {}
-- Nobody would take over from a builder that died beside a good generation.
if partition.next and builder_silence(partition) >= 30 then
  call('HDEL', metadata, 'next', 'next_fed_at', 'next_chunks')
  partition.next = nil
end
local spare = partition.live and -1 or 0
for _, field in ipairs(call('HKEYS', metadata)) do
  if sub(field, 1, 8) == 'buckets:' then spare = spare + 1 end
end
if partition.live then return {is_behind(shard) and 'behind' or 'ready', spare} end
return {is_being_built(partition) and 'building' or 'not ready', spare}
