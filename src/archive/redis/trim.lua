#!lua flags=allow-oom
-- Drops the entries that are too old, and then the oldest of all streams until the rest fit. One call drops only so
-- many that nobody waits long for it.
--
-- KEYS   the checkpoint's hash, and the streams
-- ARGV   the bytes to keep, and for each stream the time from which it is kept
-- reply  how many entries it dropped
local MOST_ENTRIES = 500

local head = KEYS[1]
local bytes = tonumber(redis.call('HGET', head, 'bytes') or 0)
local firsts, dropped = {}, 0

local function look(at)
  local entry = redis.call('XRANGE', KEYS[at], '-', '+', 'COUNT', 1)[1]
  if not entry then
    firsts[at] = nil
    return
  end
  local time, sequence = string.match(entry[1], '(%d+)-(%d+)')
  -- An entry's one field is named after its size.
  firsts[at] = { time = tonumber(time), size = tonumber(entry[2][1]), next = time .. '-' .. (sequence + 1) }
end

local function drop(at)
  redis.call('XTRIM', KEYS[at], 'MINID', firsts[at].next)
  bytes, dropped = bytes - firsts[at].size, dropped + 1
  look(at)
end

for at = 2, #KEYS do
  look(at)
  while firsts[at] and firsts[at].time < tonumber(ARGV[at]) and dropped < MOST_ENTRIES do drop(at) end
end
while bytes > tonumber(ARGV[1]) and dropped < MOST_ENTRIES do
  local oldest
  for at, first in pairs(firsts) do
    if not oldest or first.time < firsts[oldest].time then oldest = at end
  end
  if not oldest then break end
  drop(oldest)
end
-- With no entry left, any bytes are those of streams that somebody has deleted.
if dropped > 0 or (bytes > 0 and not next(firsts)) then redis.call('HSET', head, 'bytes', next(firsts) and bytes or 0) end
return dropped
