-- Arguments: the builder, the chunks that it sent, and the board's id and revision.
local shard = read_shard()
local gen = shard and read_partition(shard).next
local builder, chunks = unpack(call('HMGET', metadata, 'builder', 'next_chunks'))
if not gen or builder ~= ARGV[4] or chunks ~= ARGV[5] then
  return 'another rebuild took over, or Redis lost part of this one'
end
note_board(ARGV[6], ARGV[7])
call('HSET', metadata, 'live', gen.name)
call('HDEL', metadata, 'next', 'builder', 'next_fed_at', 'next_chunks', 'checkpoint')
return {}
