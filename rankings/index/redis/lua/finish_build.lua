-- Arguments: the generation, the board's id and revision, and an attempt for each range of players.
local shard = read_shard()
local live = shard and read_partition(shard).live
if live and live.name == ARGV[4] then return {} end
local gen = being_built(ARGV[4])
if not gen then return BUILD_LOST end
for i = 7, #ARGV do
  if call('HGET', gen.prefix .. 'scans', ARGV[i]) ~= '-1' then return BUILD_LOST end
end
note_board(ARGV[5], ARGV[6])
call('HSET', metadata, 'live', gen.name)
call('HDEL', metadata, 'next', 'next_fed_at', 'next_kept_for')
call('UNLINK', gen.prefix .. 'scans')
return {}
