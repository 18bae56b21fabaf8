-- Arguments: packed updates. Returns the places in that list (from 0) of those that the live
-- generation does not hold exactly.
local shard = read_shard()
local gen = shard and read_partition(shard).live
if not gen then return 'not ready' end

local function holds(digest, record, member)
  local held = call('HGET', bucket_of(gen, digest), digest)
  if not is_ranked(record) then
    -- A revision from the future would make the write script ignore the player's return.
    return not held or (not is_ranked(held) and revision_of(held) <= revision_of(record))
  end
  -- Members are in the order of their bytes only while every score is 0.
  local country = country_of(record)
  return held == record and call('ZSCORE', gen.all, member) == '0'
    and (country == '' or call('ZSCORE', gen.prefix .. country, member) == '0')
end

local wrong, place = {}, 0
for digest, record, _, member in each_update(ARGV[4]) do
  if not holds(digest, record, member) then wrong[#wrong + 1] = place end
  place = place + 1
end
return wrong
