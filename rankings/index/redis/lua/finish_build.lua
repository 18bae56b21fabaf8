-- Arguments: the generation that has been filled, its chunks, and the board's id and revision.
local shard = read_shard()
local gen = shard and read_partition(shard).next
if not gen or gen.name ~= ARGV[4] or call('HGET', metadata, 'next_chunks') ~= ARGV[5] then
  return 'another rebuild took over, or Redis lost part of this one'
end
note_board(ARGV[6], ARGV[7])
call('HSET', metadata, 'live', gen.name)
call('HDEL', metadata, 'next', 'next_fed_at', 'next_chunks')
return {}
