-- Arguments: the shard's era and its count of reasons for repair when the caller began.
local shard = read_shard()
if shard and shard.era == ARGV[4] and call('HGET', shard_key, 'repairs') == ARGV[5] then
  call('HDEL', shard_key, 'repairs', 'incomplete')
end
return {}
