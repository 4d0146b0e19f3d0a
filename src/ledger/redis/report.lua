#!lua flags=allow-oom
-- A replica says how far it is, and learns the time and the head. If the store may have lost commits,
-- the reports of a few seconds decide who has most: the store, or a replica, which then restores it.
--
-- request  replica, position (none until it has loaded), randomId, recoveryMs, hasCopies
-- reply    { now, state, head }, with the state "settled", "comparing", "lacksCopies" or "restore"
local SILENCE_MS = 10000

local function reply(state)
  return cjson.encode({ now = now, state = state, head = state == "settled" and ledger.head or nil })
end

local function isAhead(cursor, other)
  if not other then return true end
  local a, b = parse(cursor), parse(other)
  return a.epoch > b.epoch or (a.epoch == b.epoch and a.number > b.number)
end

-- As when a backup is copied into a running server.
local hasGoneBack = isSettled and request.position
  and parse(request.position).epoch == parse(ledger.head).epoch and isAhead(request.position, ledger.head)
if isSettled and not hasGoneBack then return reply("settled") end

if redis.call("HGET", RECOVERY, "#server") ~= server then
  redis.call("UNLINK", RECOVERY, STAGING)
  redis.call("HSET", RECOVERY, "#server", server, "#ends", now + request.recoveryMs)
  redis.call("HDEL", RECORDS, "#server")
end
if request.position then
  redis.call("HSET", RECOVERY, request.replica, cjson.encode({ position = request.position, time = now }))
end
if now < tonumber(redis.call("HGET", RECOVERY, "#ends")) then return reply("comparing") end

-- A deposed primary has no copies. If it opened an epoch, that could outrank the true primary's.
if not request.hasCopies then return reply("lacksCopies") end

-- An append that was on its way during a failover may have taken the number of a commit that was lost. Nobody was
-- told that it landed, so the replica that has the lost commit counts as further, though its number is no higher.
local function isLost(cursor)
  if isAhead(cursor, ledger.head) then return true end
  local at = parse(cursor)
  local ours = at.epoch == parse(ledger.head).epoch and commitsFrom(at.number, 1)[1]
  return ours and parse(ours.cursor).number == at.number and ours.cursor ~= cursor
end

local furthest, position
local fields = redis.call("HGETALL", RECOVERY)
for at = 1, #fields, 2 do
  local report = fields[at]:sub(1, 1) ~= "#" and cjson.decode(fields[at + 1])
  if report and now - report.time < SILENCE_MS and isLost(report.position) and isAhead(report.position, position) then
    furthest, position = fields[at], report.position
  end
end

if not furthest then
  openEpoch(request.randomId)
  return reply("settled")
end
if furthest ~= request.replica then return reply("comparing") end
redis.call("UNLINK", STAGING)
redis.call("HSET", RECOVERY, "#restorer", request.randomId)
return reply("restore")
