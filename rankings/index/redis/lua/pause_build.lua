-- Arguments: the builder that is stopping.
if read_shard() and call('HGET', metadata, 'builder') == ARGV[4] then
  call('HDEL', metadata, 'builder')
  call('HSET', metadata, 'next_fed_at', 0)
end
return {}
