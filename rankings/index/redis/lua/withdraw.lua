-- Stops a partition being served or fed, unless the shard is another database's.
if not read_shard() then return 'not ready' end
call('HDEL', metadata, 'live', 'next')
return {}
