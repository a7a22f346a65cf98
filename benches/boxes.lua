-- A wrk script that requests random bounding boxes. Arguments: west, south, east, north, box width, box height.
-- Prints requests per second, the 99th percentile latency in ms, and the error count.
local requests, request_index = {}, 0

function init(arguments)
  local west, south, east, north, width, height = unpack(arguments, 1, 6)
  math.randomseed(1)
  for index = 1, 20000 do
    local x, y = west + math.random() * (east - west - width), south + math.random() * (north - south - height)
    requests[index] = wrk.format("GET", ("/v1/estimates?bbox=%f,%f,%f,%f"):format(x, y, x + width, y + height))
  end
end

function request()
  request_index = request_index % #requests + 1
  return requests[request_index]
end

function done(summary, latency)
  local errors = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3, errors.status + errors.connect + errors.read)
end
