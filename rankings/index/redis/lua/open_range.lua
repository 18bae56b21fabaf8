-- Arguments: the generation being built, a name for this attempt at a range of players, and the
-- range. Returns the checkpoint that earlier attempts reached, or ''.
local gen = being_built(ARGV[4])
if not gen then return BUILD_LOST end
call('HSET', gen.prefix .. 'scans', ARGV[5], 0)
return {call('HGET', gen.prefix .. 'scans', ARGV[6]) or ''}
