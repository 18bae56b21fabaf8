-- Shared by every script. KEYS[1] is a shard's metadata, a hash of:
--   owner            the database that it belongs to; see namespace.py
--   era              random, and new whenever the shard starts from nothing
--   position, token  the journal entry up to which it has everything
--   required         it answers no read while its position is below this
--   run_id           the server that these were true on; '' where scripts may not ask
--   followed_at      when, in milliseconds, a process last looked after it
--   replayer, replaying_until   the process that is working through a backlog
--   repairs, incomplete         a count of reasons to go over its tables, and whether one is missing
--   board:ID         the newest revision that a board is known to have
-- KEYS[1]:acks is a sorted set, by entry id, of the writes that arrived above the position.
--
-- KEYS[1]:NAME is the metadata of one partition of a season, a hash of:
--   era              the shard's, when the rest was written
--   begun_at         when its newest generation was begun
--   live, next       the generation that is served, and the one being built
--   next_fed_at      when a builder was last heard from
--   next_kept_for    the seconds of silence after which `next` is dropped, if there is a `live`
--   writing          there only if a script died half way
--   buckets:G, records:G, ranked:G   the sizes of generation G
--   since:G          the last journal entry that its builder's scan is sure to include
-- A generation G has these keys, each named KEYS[1]:NAME:G and then:
--   :all, :SE        sorted sets of members, all with score 0: everyone, and one for each country
--   :0, :1, ...      buckets that map a digest of the user id to a record
-- A record is a revision (7 bytes) and, for a ranked player, a place (a multiple of 8) and a
-- country (0 or 2).
--
-- ARGV starts with the caller's owner, an entry that it failed to deliver here (0 for none, -1 if
-- it cannot tell), and a partition's name or ''. Each script lists the arguments after those.
local call, sub, format, unpack_bytes = redis.call, string.sub, string.format, struct.unpack
local shard_key, owner, undelivered = KEYS[1], ARGV[1], tonumber(ARGV[2])
local metadata, acks = shard_key .. ':' .. ARGV[3], shard_key .. ':acks'

-- While its slot moves, a cluster refuses this, and so the script does nothing rather than half.
call('EXISTS', shard_key, shard_key .. ':none')

local function now_ms()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- A full Redis lets a script go on writing once it has deleted.
local function set_even_if_full(...)
  call('HDEL', shard_key, 'none')
  call('HSET', shard_key, ...)
end

-- An old snapshot or a failover brings old data back, but under another run id.
local function run_id()
  local info = redis.pcall('INFO', 'server')
  local at = type(info) == 'string' and string.find(info, 'run_id:', 1, true)
  return at and sub(info, at + 7, at + 46) or ''
end

-- Nil if there is none, or it is another database's.
local function read_shard(board_id)
  local fields = call('HMGET', shard_key,
    'owner', 'era', 'position', 'required', 'run_id', 'board:' .. (board_id or ''))
  if fields[1] ~= owner then return nil end
  local shard = {
    era = fields[2], position = tonumber(fields[3]), required = tonumber(fields[4]),
    run_id = fields[5], board_revision = tonumber(fields[6]) or 0,
  }
  if undelivered < 0 then
    shard.run_id = 'unknown'
    set_even_if_full('run_id', shard.run_id)
  elseif undelivered > shard.required then
    shard.required = undelivered
    set_even_if_full('required', ARGV[2])
  end
  return shard
end

local function may_have_lost_writes(shard) return shard.run_id ~= '' and shard.run_id ~= run_id() end
local function is_behind(shard)
  return shard.position < shard.required or may_have_lost_writes(shard)
end

local function note_board(board_id, revision)
  local known = tonumber(call('HGET', shard_key, 'board:' .. board_id)) or 0
  if known < tonumber(revision) then call('HSET', shard_key, 'board:' .. board_id, revision) end
end

local function ask_for_repair(is_missing)
  redis.pcall('HINCRBY', shard_key, 'repairs', 1)
  if is_missing then redis.pcall('HSET', shard_key, 'incomplete', 1) end
end

local function generation(name)
  if not name then return nil end
  local sizes = call('HMGET', metadata,
    'buckets:' .. name, 'records:' .. name, 'ranked:' .. name, 'since:' .. name)
  local prefix = metadata .. ':' .. name .. ':'
  local self = {
    name = name, prefix = prefix, all = prefix .. 'all', buckets = tonumber(sizes[1]),
    records = tonumber(sizes[2]), ranked = tonumber(sizes[3]), since = tonumber(sizes[4]),
  }
  if self.ranked ~= call('ZCARD', self.all) then return nil end
  self.round = 2 ^ (select(2, math.frexp(self.buckets)) - 1)
  return self
end

-- Only generations that can be trusted are returned.
local function read_partition(shard)
  local fields = call('HMGET', metadata, 'era', 'writing', 'live', 'next', 'next_fed_at')
  if fields[1] ~= shard.era or fields[2] then return {} end
  return {live = generation(fields[3]), next = generation(fields[4]), next_fed_at = fields[5]}
end

local BUILDER_SECONDS = 10
local function builder_silence(partition) return call('TIME')[1] - partition.next_fed_at end
local function is_being_built(partition)
  return partition.next and builder_silence(partition) < BUILDER_SECONDS
end

-- Linear hashing: the buckets grow one at a time, so each stays a small listpack at any size.
local function bucket_of(gen, digest)
  local number = unpack_bytes('>I4', digest) % (gen.round * 2)
  if number >= gen.buckets then number = number - gen.round end
  return format('%s%d', gen.prefix, number)
end

local function revision_of(record) return (unpack_bytes('>I7', record)) end
local function is_ranked(record) return record and #record > 7 end
local function place_end(record) return #record - (#record - 7) % 8 end
local function key_of(record, user_id) return sub(record, 8, place_end(record)) .. user_id end
local function country_of(record) return sub(record, place_end(record) + 1) end

local function count_below(set, bytes) return call('ZLEXCOUNT', set, '-', '(' .. bytes) end

-- Updates come packed in one argument: a digest, a record, a user id, and a member or nothing.
local function each_update(packed)
  local at = 1
  return function()
    if at > #packed then return nil end
    local digest, record, user_id, member
    digest, record, user_id, member, at = unpack_bytes('>c12Bc0Hc0Hc0', packed, at)
    return digest, record, user_id, member
  end
end

-- Players share a rank if their keys agree in `tie_bytes` bytes. `known` keeps the counts made.
-- The rank is among the keys that agree in `group_bytes` bytes, which may be 0.
local function rank_of(set, key, tie_bytes, known, group_bytes)
  local prefix, low = sub(key, 1, tie_bytes), group_bytes > 0 and '[' .. sub(key, 1, group_bytes) or '-'
  local rank = known[prefix] or call('ZLEXCOUNT', set, low, '(' .. prefix) + 1
  known[prefix] = rank
  return rank
end
