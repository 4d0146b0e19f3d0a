#!lua flags=no-writes
-- Says where a cursor stands, and gives the commits after it.
--
-- request  after (the head, if left out), bytes (it stops once it has this many)
-- reply    [{ standing, head, time }, cursor, commit, cursor, commit, ...]
local PAGE = 8

if not isSettled then return redis.error_reply(RECOVERING) end

local after = request.after or ledger.head
local standing = locate(after)
local reply = { cjson.encode({ standing = standing, head = ledger.head, time = tonumber(ledger.time) }) }

local number, head, bytes = parse(after).number + 1, parse(ledger.head).number, 0
while standing == "kept" and number <= head and bytes < request.bytes do
  for _, commit in ipairs(commitsFrom(number, PAGE)) do
    if bytes >= request.bytes then break end
    table.insert(reply, commit.cursor)
    table.insert(reply, commit.text)
    bytes = bytes + #commit.text
  end
  number = number + PAGE
end
return reply
