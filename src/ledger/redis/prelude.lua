-- Put before every script, after its first line. docs/redis.md describes the stored format.
--
-- KEYS     as named below
-- ARGV[1]  the request, as JSON; it has `format`, `server`, and the fields that each script lists
local RECORDS, COMMITS, TURNS, RECOVERY, STAGING = unpack(KEYS)
local request = cjson.decode(ARGV[1])

local FORMAT = request.format

local clock = redis.call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- It changes whenever Redis may have lost writes: at a restart, and at a failover.
local server = request.server

-- These live in the hash of records, so that neither can be there without the other.
local ledger = {}
ledger.format, ledger.server, ledger.head, ledger.time, ledger.floor, ledger.bytes =
  unpack(redis.call("HMGET", RECORDS, "#format", "#server", "#head", "#time", "#floor", "#bytes"))

-- Format 1 reads as it is. It stays format 1, so that its own release can go on, until this release writes to it.
if ledger.format and ledger.format ~= FORMAT and ledger.format ~= "1" then
  return redis.error_reply("FORMAT the ledger is in format " .. ledger.format .. ", and this release reads format "
    .. FORMAT .. "; run the release that wrote it, or a later one")
end

-- Until this holds, the store may have less than some replica does, and nobody may go by it.
local isSettled = ledger.server == server and redis.call("EXISTS", COMMITS) == 1
local RECOVERING = "RECOVERING it is new, or has restarted or failed over, and the replicas are comparing what they hold"

local function parse(cursor)
  local epoch, number, id = cursor:match("^(%d+)%-(%d+)%-(%x+)$")
  return { epoch = tonumber(epoch), number = tonumber(number), id = id }
end

local function entryId(number)
  return string.format("%d-0", number)
end

-- Each as { cursor, text }.
local function commitsFrom(number, count)
  local commits = {}
  for at, entry in ipairs(redis.call("XRANGE", COMMITS, entryId(number), "+", "COUNT", count)) do
    commits[at] = { cursor = entry[2][2], text = entry[2][4] }
  end
  return commits
end

local function locate(cursor)
  if cursor == ledger.head or cursor == ledger.floor then return "kept" end
  local number = parse(cursor).number
  if number < parse(ledger.floor).number then return "trimmed" end
  local commit = commitsFrom(number, 1)[1]
  return commit and commit.cursor == cursor and "kept" or "unknown"
end

local function push(cursor, text)
  redis.call("XADD", COMMITS, entryId(parse(ledger.head).number + 1), "cursor", cursor, "commit", text)
  ledger.head, ledger.bytes = cursor, ledger.bytes + #text
end

local function save()
  redis.call("HSET", RECORDS,
    "#head", ledger.head, "#time", ledger.time, "#floor", ledger.floor, "#bytes", ledger.bytes)
end

-- Whether the stream ends at the head. It may not, if it was evicted or the records were copied in.
local function hasHistory()
  local newest = commitsFrom(parse(ledger.head).number, 2)
  return #newest == 1 and newest[1].cursor == ledger.head
end

-- Drops the oldest commits, but never the newest, and then saves.
local function trim(keepBytes, mostCommits)
  local oldest = parse(ledger.floor).number + 1
  local newest = math.min(parse(ledger.head).number, oldest + mostCommits)
  while ledger.bytes > keepBytes and oldest < newest do
    local commit = commitsFrom(oldest, 1)[1]
    ledger.floor, ledger.bytes, oldest = commit.cursor, ledger.bytes - #commit.text, oldest + 1
  end
  save()
  redis.call("XTRIM", COMMITS, "MINID", entryId(oldest))
end

-- Ends a recovery. An epoch opens with an empty commit, so whatever was sent in the last one meets another head.
local function openEpoch(randomId)
  ledger.head = ledger.head or "0-0-" .. randomId
  local last = parse(ledger.head)
  if not hasHistory() then
    redis.call("UNLINK", COMMITS)
    ledger.floor, ledger.bytes = ledger.head, 0
  end

  -- From the clock, since an empty store does not know which epochs there have been.
  local epoch = math.max(now, last.epoch + 1)
  ledger.time = math.max(now, tonumber(ledger.time) or 0)
  push(
    string.format("%d-%d-%s", epoch, last.number + 1, last.id:sub(1, 12) .. randomId:sub(13)),
    string.format('{"time":%d,"actor":"recovery"}', ledger.time))
  save()
  redis.call("HSET", RECORDS, "#format", ledger.format or FORMAT, "#server", server)
  redis.call("UNLINK", TURNS, RECOVERY, STAGING)
end
