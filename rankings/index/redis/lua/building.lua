-- Shared by the scripts of a rebuild. While generation G is built, the hash G:scans has:
--   for each attempt at a range of players   how many calls it has made, or -1 once it is complete
--   for each range                           a checkpoint, up to which its players are there
-- Both are stored with the data, so a Redis that loses some of that loses them too.
local BUILD_LOST = 'another rebuild took over, or Redis lost part of this one'

local function being_built(name)
  local shard = read_shard()
  local gen = shard and read_partition(shard).next
  if not gen or gen.name ~= name then return nil end
  call('HSET', metadata, 'next_fed_at', call('TIME')[1])
  return gen
end
