-- Arguments: the id of the journal entry, an ack for it, the tie bytes (0 for no ranks), the group
-- bytes, and the packed updates. Returns each player's rank afterwards (0 if none), or why not.
local entry, updates = tonumber(ARGV[4]), ARGV[8]
local tie_bytes, group_bytes = tonumber(ARGV[6]), tonumber(ARGV[7])

-- Before `read_shard`, after which a full Redis might let the updates in.
if undelivered ~= 0 then call('HSETNX', shard_key, 'repairs', 0) end
local shard = read_shard()
if not shard then return 'not ready' end

-- A write from before the generation was begun is in its builder's scan. Taking it as well could
-- bring back what a later write has moved to another partition, or erased.
local function feed(gen) return gen and entry > gen.since and apply_all(gen, updates) end

local function ranks_in(gen, records)
  local ranks, known = {}, {}
  for digest, _, user_id in each_update(updates) do
    local number = #ranks + 1
    local record = records and records[number] or call('HGET', bucket_of(gen, digest), digest)
    local key = is_ranked(record) and key_of(record, user_id)
    ranks[number] = key and rank_of(gen.all, key, tie_bytes, known, group_bytes) or 0
  end
  return ranks
end

local partition = read_partition(shard)
feed(partition.next)
local records = feed(partition.live)
-- A partition that is not there loses nothing by this: its rebuild has yet to start reading.
if entry > shard.position then call('ZADD', acks, ARGV[4], ARGV[5]) end
if not partition.live then
  ask_for_repair(true)
  return 'not ready'
end
if tie_bytes == 0 then return {} end
return is_behind(shard) and 'behind' or ranks_in(partition.live, records)
