#!lua
-- Takes one page of the furthest replica's records. With the last, they replace the store's all at once.
--
-- request    replica, position, time, randomId (of the report that was answered "restore"), isLast
-- ARGV[2..]  field, value, field, value, ...
-- reply      "OK"
local restorer, since = unpack(redis.call("HMGET", RECOVERY, "#restorer", "#server"))
if restorer ~= request.randomId or since ~= server then return redis.error_reply(RECOVERING) end

redis.call("HSET", RECOVERY, request.replica, cjson.encode({ position = request.position, time = now }))
for at = 2, #ARGV, 2 do redis.call("HSET", STAGING, ARGV[at], ARGV[at + 1]) end

if request.isLast then
  redis.call("HSET", STAGING, "#format", FORMAT)
  redis.call("UNLINK", RECORDS, COMMITS)
  redis.call("RENAME", STAGING, RECORDS)
  ledger.format, ledger.head, ledger.time = FORMAT, request.position, request.time
  openEpoch(request.randomId)
end
return "OK"
