#!lua
-- Appends commits if the head is the one that they were made on. With that first line, a Redis that is
-- out of memory or read-only refuses the script before it starts, so no commit is half written.
--
-- request    after, cursors, time, replica, historyBytes, channel, touch
-- ARGV[2..]  the commits, one for each of `cursors`
-- reply      { appended, turn }; `turn` names the replica that goes next, if any waits
local TURN_MS = 50
-- For a replica whose name ends in "!": its lease is at stake, and it is too busy to use an ordinary turn.
local LONG_TURN_MS = 2000
local MOST_TRIMMED = 100

if not isSettled then return redis.error_reply(RECOVERING) end
if not (redis.acl_check_cmd("HSET", RECORDS, "", "") and redis.acl_check_cmd("HDEL", RECORDS, "")) then
  return redis.error_reply("NOPERM this user may not run HSET and HDEL on " .. RECORDS)
end

-- The loser of a race has to catch up first, and would lose every later race too. So losers queue.
local turn = redis.call("LINDEX", TURNS, 0)

local function startTurn()
  turn = redis.call("LINDEX", TURNS, 0)
  if turn then redis.call("HSET", RECORDS, "#turnEnds", now + (turn:sub(-1) == "!" and LONG_TURN_MS or TURN_MS)) end
end

local function passTurn()
  redis.call("LPOP", TURNS)
  startTurn()
end

local function announce()
  redis.call("PUBLISH", request.channel, cjson.encode({ head = ledger.head, turn = turn or nil }))
end

local function refuse()
  if not redis.call("LPOS", TURNS, request.replica) then redis.call("RPUSH", TURNS, request.replica) end
  if not turn then startTurn() end
  return cjson.encode({ appended = false, turn = turn })
end

local function accept(hasWritten)
  local hadTurn = turn == request.replica
  if hadTurn then passTurn() elseif turn then redis.call("LREM", TURNS, 1, request.replica) end
  if hasWritten or hadTurn then announce() end
  -- WAIT vouches only for what this connection has written.
  if request.touch and not hasWritten then redis.call("HSET", RECORDS, "#touched", now) end
  return cjson.encode({ appended = true })
end

if turn and turn ~= request.replica and now > (tonumber(redis.call("HGET", RECORDS, "#turnEnds")) or 0) then
  passTurn()
  announce()
end

local last = request.cursors[#request.cursors]
if request.after ~= ledger.head then
  -- These very commits may be there, from an append whose reply was lost.
  if last and locate(last) == "kept" then return accept(false) end
  return refuse()
end
if not last then return accept(false) end
if turn and turn ~= request.replica then return refuse() end

-- Each record is written once, however many commits change it. A plain find is far quicker than a pattern.
local values = {}
for at, cursor in ipairs(request.cursors) do
  local text = ARGV[at + 1]
  push(cursor, text)
  local field = text:find("\n", 1, true)
  while field do
    local before = text:find("\n", field + 1, true)
    local after = text:find("\n", before + 1, true)
    local following = text:find("\n", after + 1, true)
    values[text:sub(field + 1, before - 1)] = text:sub(after + 1, (following or 0) - 1)
    field = following
  end
end
for field, value in pairs(values) do
  if value == "" then redis.call("HDEL", RECORDS, field) else redis.call("HSET", RECORDS, field, value) end
end
if ledger.format ~= FORMAT then redis.call("HSET", RECORDS, "#format", FORMAT) end
ledger.time = request.time
-- A history that is far too long shrinks over many appends.
trim(request.historyBytes, #request.cursors + MOST_TRIMMED)
return accept(true)
