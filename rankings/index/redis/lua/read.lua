-- Arguments: the board's id, the revision of the caller's copy of it, the tie bytes, the oldest
-- `followed_at` that will do on a replica ('' on a primary), and the packed queries: a kind, a
-- country, two numbers and some bytes.
--   P  a page:           offset, limit
--   A  around a player:  how many before, how many from them on; a digest and the user id
--   N  near a sort key:  how many before, how many from it on; the key
-- Returns a word that says why not, or for each query its members and then, packed: the total, the
-- first one's position and rank, and a player's revision.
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

local function run_from(set, total, first, last, first_key, revision)
  local run = {}
  if first <= last and first < total then
    run = call('ZRANGE', set, format('%d', first), format('%d', last))
  end
  local key, rank = run[1] or first_key, first + 1
  if key and first > 0 and tie_bytes < #key then
    ranks_by_set[set] = ranks_by_set[set] or {}
    rank = rank_of(set, key, tie_bytes, ranks_by_set[set])
  end
  run[#run + 1] = pack('>I4I4I4I8', total, first + 1, rank, revision or 0)
  return run
end

local function run_near(set, total, key, before, onwards, revision)
  local own = count_below(set, key)
  return run_from(set, total, own > before and own - before or 0, own + onwards - 1, key, revision)
end

local function answer(kind, country, first, second, bytes)
  local set, total = gen.all, gen.ranked
  if country ~= '' then
    set = gen.prefix .. country
    total = call('ZCARD', set)
  end
  if kind == 'P' then return run_from(set, total, first, first + second - 1) end
  if kind == 'N' then return run_near(set, total, bytes, first, second) end
  local digest = sub(bytes, 1, 12)
  local record = call('HGET', bucket_of(gen, digest), digest)
  local revision = record and revision_of(record) or 0
  if is_ranked(record) and (country == '' or country_of(record) == country) then
    return run_near(set, total, key_of(record, sub(bytes, 13)), first, second, revision)
  end
  return {pack('>I4I4I4I8', total, 0, 0, revision)}
end

local runs, queries, at = {}, ARGV[8], 1
while at <= #queries do
  local kind, country, first, second, bytes
  kind, first, second, country, bytes, at = unpack_bytes('>c1I4I4Bc0Hc0', queries, at)
  runs[#runs + 1] = answer(kind, country, first, second, bytes)
end
return runs
