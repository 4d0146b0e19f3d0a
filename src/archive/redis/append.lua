#!lua
-- Stores a checkpoint with the entries that it accounts for, unless another has been stored first.
--
-- KEYS  the checkpoint's hash, the inbox, and the stream of each addition
-- ARGV  the revision that is replaced, the checkpoint, the inbox's last id that was read or "", and for each addition
--       its time, its value and its size
local head, inbox = KEYS[1], KEYS[2]
local stored = redis.call('HMGET', head, 'revision', 'bytes')
if (stored[1] or '0') ~= ARGV[1] then return 0 end

local bytes = tonumber(stored[2] or 0)
for at = 3, #KEYS do
  local time, value, size = unpack(ARGV, 3 * at - 5, 3 * at - 3)
  -- Redis refuses an id that is earlier than the stream's last.
  local last = redis.call('HGET', head, KEYS[at])
  if last and tonumber(last) > tonumber(time) then time = last end
  redis.call('XADD', KEYS[at], time .. '-*', size, value)
  redis.call('HSET', head, KEYS[at], time)
  bytes = bytes + size
end
if ARGV[3] ~= '' then
  local time, sequence = string.match(ARGV[3], '(%d+)-(%d+)')
  redis.call('XTRIM', inbox, 'MINID', time .. '-' .. (sequence + 1))
end
redis.call('HSET', head, 'revision', ARGV[1] + 1, 'checkpoint', ARGV[2], 'bytes', bytes)
return 1
