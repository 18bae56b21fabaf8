-- Arguments: the generation, whose builder is stopping.
if being_built(ARGV[4]) then call('HINCRBY', metadata, 'next_fed_at', -BUILDER_SECONDS) end
return {}
