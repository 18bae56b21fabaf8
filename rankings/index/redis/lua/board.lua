-- Arguments: the id of the journal entry, an ack for it, '1' if the tables need going over, and
-- then pairs of a board's id and its new revision.
local shard = read_shard()
if not shard then return 'not ready' end
for i = 7, #ARGV, 2 do note_board(ARGV[i], ARGV[i + 1]) end
if ARGV[6] == '1' then ask_for_repair(false) end
if tonumber(ARGV[4]) > shard.position then call('ZADD', acks, ARGV[4], ARGV[5]) end
return {}
