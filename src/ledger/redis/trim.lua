#!lua flags=allow-oom
-- Drops the oldest commits, to make room in a Redis that is full or nearly so. One call drops only so many that
-- nobody waits long for it.
--
-- request  keepBytes
-- reply    how many bytes it dropped
local MOST_COMMITS = 1000

local before = tonumber(ledger.bytes)
if not before or before <= request.keepBytes or not hasHistory() then return 0 end
ledger.bytes = before
trim(request.keepBytes, MOST_COMMITS)
return before - ledger.bytes
