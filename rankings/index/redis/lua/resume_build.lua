-- Arguments: the generation, and a mode: 'defer' leaves it to a builder that is still heard from.
-- The write script has fed it all along, so it lacks only what the scans have yet to reach.
local shard = read_shard()
local is_taken = shard and ARGV[5] == 'defer' and is_being_built(read_partition(shard))
if is_taken or not being_built(ARGV[4]) then return 'another rebuild is under way' end
return {}
