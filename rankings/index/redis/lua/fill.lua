-- Arguments: the generation, the attempt, the number of this call (from 1) and packed updates.
-- Then perhaps the range and the checkpoint that it has reached, or 'complete' alone.
local gen = being_built(ARGV[4])
local calls = gen and tonumber(call('HGET', gen.prefix .. 'scans', ARGV[5]))
if calls == -1 then return {} end
-- After a failover, the calls that the new primary never got show as a skip in their numbers.
if not calls or calls + 1 < tonumber(ARGV[6]) then return BUILD_LOST end
apply_all(gen, ARGV[7])
call('HSET', gen.prefix .. 'scans', ARGV[5], ARGV[8] == 'complete' and -1 or ARGV[6])
if ARGV[9] then call('HSET', gen.prefix .. 'scans', ARGV[8], ARGV[9]) end
return {}
