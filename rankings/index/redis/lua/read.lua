-- Arguments: the board's id, the revision of the caller's copy of it, the tie bytes, the oldest
-- `followed_at` that will do on a replica ('' on a primary), and the packed queries: a kind, two
-- numbers, a country, the two bounds of a group or nothing, and some bytes.
--   P  a page:           offset, limit
--   A  around a player:  how many before, how many from them on; a digest and the user id
--   N  near a sort key:  how many before, how many from it on; the key
--   F  friends:          0, 0; a digest and a user id for each
-- Returns a word that says why not, or for each query its members and then, packed: the total, the
-- first one's position and rank, and a player's revision. Friends come in any order, and each
-- one's rank and position follow those four numbers.
local shard = read_shard(ARGV[4])
if not shard then return 'not ready' end
if shard.board_revision > tonumber(ARGV[5]) then return 'board changed' end
if ARGV[7] == '' then
  if is_behind(shard) then return 'behind' end
elseif shard.position < shard.required
    or tonumber(call('HGET', shard_key, 'followed_at')) < tonumber(ARGV[7]) then
  return 'behind'
end
local gen = read_partition(shard).live
if not gen then
  if ARGV[7] == '' then ask_for_repair(true) end
  return 'not ready'
end

local tie_bytes, pack, ranks_by_set = tonumber(ARGV[6]), struct.pack, {}

-- What the query in hand ranks: `total` members of `set`, which follow `skipped` of other groups.
local set, skipped, total

local function rank_at(key, position)
  if position == 1 or tie_bytes >= #key then return position end
  ranks_by_set[set] = ranks_by_set[set] or {}
  return rank_of(set, key, tie_bytes, ranks_by_set[set], 0) - skipped
end

local function slice_from(first, last, first_key, revision)
  local slice = {}
  if last >= total then last = total - 1 end
  if first <= last then
    slice = call('ZRANGE', set, format('%d', skipped + first), format('%d', skipped + last))
  end
  local key = slice[1] or first_key
  local rank = key and rank_at(key, first + 1) or first + 1
  slice[#slice + 1] = pack('>I4I4I4I8', total, first + 1, rank, revision or 0)
  return slice
end

local function slice_near(key, before, onwards, revision)
  local own = count_below(set, key) - skipped
  return slice_from(own > before and own - before or 0, own + onwards - 1, key, revision)
end

local function is_listed(record, country)
  return is_ranked(record) and (country == '' or country_of(record) == country)
end

-- Two searches of the set for each friend, the second along the path that the first has just read.
local function friends(country, packed)
  local slice, numbers, at = {}, {pack('>I4I4I4I8', total, 0, 0, 0)}, 1
  while at <= #packed do
    local digest, user_id
    digest, user_id, at = unpack_bytes('>c12Hc0', packed, at)
    local record = call('HGET', bucket_of(gen, digest), digest)
    if is_listed(record, country) then
      local key = key_of(record, user_id)
      local member = call('ZRANGEBYLEX', set, '[' .. key, '+', 'LIMIT', '0', '1')[1]
      local position = call('ZRANK', set, member) + 1 - skipped
      slice[#slice + 1] = member
      numbers[#numbers + 1] = pack('>I4I4', rank_at(key, position), position)
    end
  end
  slice[#slice + 1] = table.concat(numbers)
  return slice
end

-- One search of the set, for a group that fits its first page.
local function top_of_group(country, bounds, limit)
  set = country == '' and gen.all or gen.prefix .. country
  local low, high = '[' .. sub(bounds, 1, #bounds / 2), '(' .. sub(bounds, #bounds / 2 + 1)
  local slice = call('ZRANGEBYLEX', set, low, high, 'LIMIT', '0', format('%d', limit))
  total = #slice < limit and #slice or call('ZLEXCOUNT', set, low, high)
  slice[#slice + 1] = pack('>I4I4I4I8', total, 1, 1, 0)
  return slice
end

local function answer(kind, first, second, country, bounds, bytes)
  if kind == 'P' and first == 0 and bounds ~= '' then return top_of_group(country, bounds, second) end
  set, skipped, total = gen.all, 0, gen.ranked
  if country ~= '' then
    set = gen.prefix .. country
    total = call('ZCARD', set)
  end
  if bounds ~= '' then
    skipped = count_below(set, sub(bounds, 1, #bounds / 2))
    total = count_below(set, sub(bounds, #bounds / 2 + 1)) - skipped
  end
  if kind == 'P' then return slice_from(first, first + second - 1) end
  if kind == 'N' then return slice_near(bytes, first, second) end
  if kind == 'F' then return friends(country, bytes) end
  local digest = sub(bytes, 1, 12)
  local record = call('HGET', bucket_of(gen, digest), digest)
  local revision = record and revision_of(record) or 0
  if is_listed(record, country) then
    return slice_near(key_of(record, sub(bytes, 13)), first, second, revision)
  end
  return {pack('>I4I4I4I8', total, 0, 0, revision)}
end

local slices, queries, at = {}, ARGV[8], 1
while at <= #queries do
  local kind, first, second, country, bounds, bytes
  kind, first, second, country, bounds, bytes, at = unpack_bytes('>c1I4I4Bc0Bc0I4c0', queries, at)
  slices[#slices + 1] = answer(kind, first, second, country, bounds, bytes)
end
return slices
