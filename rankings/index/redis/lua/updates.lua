-- Shared by the scripts that apply updates to a generation.
local RECORDS_IN_A_BUCKET = 48

local function split_next_bucket(gen)
  local from = format('%s%d', gen.prefix, gen.buckets - gen.round)
  gen.buckets = gen.buckets + 1
  if gen.buckets == gen.round * 2 then gen.round = gen.buckets end
  local fields = call('HGETALL', from)
  for i = 1, #fields, 2 do
    local to = bucket_of(gen, fields[i])
    if to ~= from then
      call('HSET', to, fields[i], fields[i + 1])
      call('HDEL', from, fields[i])
    end
  end
end

local function remove(gen, record, user_id)
  local key, country = key_of(record, user_id), country_of(record)
  local low, high = '[' .. key .. '\0', '(' .. key .. '\1'
  gen.ranked = gen.ranked - call('ZREMRANGEBYLEX', gen.all, low, high)
  if country ~= '' then call('ZREMRANGEBYLEX', gen.prefix .. country, low, high) end
end

local function add(gen, record, member)
  local country = country_of(record)
  gen.ranked = gen.ranked + call('ZADD', gen.all, '0', member)
  if country ~= '' then call('ZADD', gen.prefix .. country, '0', member) end
end

-- Returns the record that holds afterwards: an update that is not newer changes nothing.
local function apply(gen, digest, record, user_id, member)
  local bucket = bucket_of(gen, digest)
  local held = call('HGET', bucket, digest)
  if held and revision_of(held) >= revision_of(record) then return held end
  if is_ranked(held) then remove(gen, held, user_id) end
  if is_ranked(record) then add(gen, record, member) end
  call('HSET', bucket, digest, record)
  if not held then
    gen.records = gen.records + 1
    if gen.records > gen.buckets * RECORDS_IN_A_BUCKET then split_next_bucket(gen) end
  end
  return record
end

-- Returns the record that holds afterwards for each of the packed updates.
local function apply_all(gen, packed)
  -- Redis undoes nothing when a script fails. This is also where a full Redis refuses us.
  call('HSET', metadata, 'writing', '1')
  local records, ranked, stored = {}, gen.ranked, gen.records
  for digest, record, user_id, member in each_update(packed) do
    records[#records + 1] = apply(gen, digest, record, user_id, member)
  end
  if gen.ranked ~= ranked or gen.records ~= stored then
    call('HSET', metadata, 'buckets:' .. gen.name, gen.buckets, 'records:' .. gen.name, gen.records,
      'ranked:' .. gen.name, gen.ranked)
  end
  call('HDEL', metadata, 'writing')
  return records
end
