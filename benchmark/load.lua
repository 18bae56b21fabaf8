-- Fills in one request template for wrk. wrk shares the cores with the servers, so the template
-- is parsed once and each request is one concatenation.
local ffi = require("ffi")
ffi.cdef([[
  typedef struct { long seconds; long microseconds; } clock_reading;
  int gettimeofday(clock_reading *now, void *zone);
]])

local format, random = string.format, math.random
local reading = ffi.new("clock_reading")
local players, run, drawn, issued = 0, 0, 0, 0

local function milliseconds()
  ffi.C.gettimeofday(reading, nil)
  return tonumber(reading.seconds) * 1000 + tonumber(reading.microseconds) / 1000
end

-- These two match `user_id` and `owner_id` in players.py.
local function user_id(number)
  return format("%08x%08x%08x", number * 2654435 % 2 ^ 31, number * 1664525 % 2 ^ 31, number)
end

local function owner_id(id)
  return format("%s-%s-%s-%s-%s00000000",
    id:sub(1, 8), id:sub(9, 12), id:sub(13, 16), id:sub(17, 20), id:sub(21))
end

local function any_player()
  drawn = random(0, players - 1)
  return user_id(drawn)
end

local function unused_id()
  issued = issued + 1
  return format("%08x%08x%08x", random(0, 2 ^ 31 - 1), run, issued)
end

local placeholders = {
  player = any_player,
  owner = function() return owner_id(any_player()) end,
  -- Never the player just drawn, as nobody plays against themselves.
  rival = function() return user_id((drawn + 1) % players) end,
  unused_id = unused_id,
  unused_owner = function() return owner_id(unused_id()) end,
  points = function() return random(1, 20) end,
  rating = function() return random(800, 2800) end,
  -- Grows with the clock, so that a game on a reused database is newer than those before it.
  version = function() return os.time() - 1700000000 end,
  top_page = function() return random(1, math.ceil(math.min(players, 1000) / 50)) end,
  any_page = function() return random(1, math.ceil(players / 50)) end,
  -- These two match SIZE in leagues.py: that of the player just drawn, and any one.
  own_group = function() return math.floor(drawn / 30) + 1 end,
  any_group = function() return random(1, math.floor(players / 30)) end,
  board = function() return random(1, 400) end,
}

local function compile(template)
  local parts, fillers, from = {}, {}, 1
  for start, name, after in template:gmatch("()<([%w_]+)>()") do
    parts[#parts + 1] = template:sub(from, start - 1)
    parts[#parts + 1] = ""
    fillers[#fillers + 1] = assert(placeholders[name], "unknown placeholder " .. name)
    from = after
  end
  parts[#parts + 1] = template:sub(from)
  return function()
    for i = 1, #fillers do parts[2 * i] = fillers[i]() end
    return table.concat(parts)
  end
end

local function pace(per_second)
  local due
  -- A fixed schedule, so that slow answers are caught up on and do not lower the offered rate.
  delay = function()
    local now = milliseconds()
    due = (due or now) + 1000 / per_second
    return math.max(0, due - now)
  end
end

-- Only when asked: with a `response` hook, wrk copies every answer into Lua.
local function inspect_answers()
  response = function(status, _, body)
    local ranked = body:find('rank[":= ]+[1-9]') or body:find("<rect ")
    if status ~= 200 or not ranked then
      faulty = faulty + 1
      example = example or status .. " " .. body:sub(1, 300):gsub("%c", " ")
    end
  end
end

function init(args)
  local path, body, key = compile(args[1]), compile(args[2]), args[3]
  local per_second, inspect = tonumber(args[6]), args[7] == "inspect"
  players, run, faulty = tonumber(args[4]), tonumber(args[5]), 0
  math.randomseed(run)
  if per_second > 0 then pace(per_second) end
  if inspect then inspect_answers() end

  local head = " HTTP/1.1\r\nHost: " .. wrk.headers.Host .. "\r\n"
  if args[2] == "" then
    request = function() return "GET " .. path() .. head .. "\r\n" end
    return
  end
  -- A key of the form @FILE names a list of them, which take turns.
  local heads, turn = {}, 0
  local function add(bearer)
    local authorization = bearer == "" and "" or "Authorization: Bearer " .. bearer .. "\r\n"
    heads[#heads + 1] = head .. authorization .. "Content-Type: application/json\r\nContent-Length: "
  end
  if key:sub(1, 1) == "@" then
    for bearer in io.lines(key:sub(2)) do add(bearer) end
  else
    add(key)
  end
  request = function()
    local content = body()
    turn = turn % #heads + 1
    return "POST " .. path() .. heads[turn] .. #content .. "\r\n\r\n" .. content
  end
end

local worker

function setup(thread) worker = thread end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
    + math.max(errors.status, worker:get("faulty"))
  print(format("result\t%d\t%d\t%d\t%d\t%d\t%s", summary.requests, summary.duration,
    latency:percentile(50), latency:percentile(99), failed, worker:get("example") or ""))
end
