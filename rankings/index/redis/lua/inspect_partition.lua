-- Returns the partition's state, how many of its generations are not served and the name of
-- the one being built.
local shard = read_shard()
local partition = shard and read_partition(shard) or {}
-- Nobody may take over from a builder that died beside a good generation.
local kept_for = tonumber(call('HGET', metadata, 'next_kept_for')) or 0
if partition.live and partition.next and builder_silence(partition) >= math.max(kept_for, 30) then
  call('HDEL', metadata, 'next', 'next_fed_at', 'next_kept_for')
  partition.next = nil
end
local spare = partition.live and -1 or 0
for _, field in ipairs(call('HKEYS', metadata)) do
  if sub(field, 1, 8) == 'buckets:' then spare = spare + 1 end
end
local next = partition.next and partition.next.name or ''
if partition.live then return {is_behind(shard) and 'behind' or 'ready', spare, next} end
return {is_being_built(partition) and 'building' or 'not ready', spare, next}
