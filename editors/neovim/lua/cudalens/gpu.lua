--- The GPU focus and the list of lanes, in nvim-dap's current session.
local cudalens = require('cudalens')

local M = {}

---@class cudalens.Focus
---@field kernelName string
---@field block integer[]
---@field thread integer[]

---@class cudalens.Thread
---@field thread integer[]
---@field lane integer
---@field state string
---@field line integer?
---@field value string?
---@field error string?

local warp_size = 32

---@type table<table, cudalens.Focus>
local focus_of_session = setmetatable({}, { __mode = 'k' })

--- Redraws the list of lanes while it is open.
---@type fun()?
local redraw_lanes

---@param coordinates integer[]
---@return string
local function tuple(coordinates)
  return '(' .. table.concat(coordinates, ',') .. ')'
end

---@return table?
local function current_session()
  local session = package.loaded.dap and require('dap').session()
  return session and session.config.type == 'cudalens' and session or nil
end

---@param command string
---@param arguments table
---@param on_answer fun(body: table)?
local function request(command, arguments, on_answer)
  local session = current_session()
  if not session then
    return cudalens.fail('No cudalens debug session is active. Start one with :DapContinue or :CudalensCore')
  end
  session:request(command, arguments, function(err, body)
    if err then
      cudalens.fail(tostring(err))
    elseif on_answer then
      on_answer(body)
    end
  end)
end

---@return string
function M.status()
  local session = current_session()
  local focus = session and session.stopped_thread_id and focus_of_session[session]
  return focus and ('%s block %s thread %s'):format(focus.kernelName, tuple(focus.block), tuple(focus.thread)) or ''
end

---@param session table
---@param focus cudalens.Focus?
function M.focus_changed(session, focus)
  focus_of_session[session] = type(focus) == 'table' and focus or nil
  vim.cmd.redrawstatus()
  if redraw_lanes and focus_of_session[session] and session == current_session() then
    redraw_lanes()
  end
end

---@param place string Such as "block 1,1,0 thread 4,5,0". When empty, the focus is shown.
function M.focus(place)
  if place == '' then
    return vim.notify(M.status() ~= '' and M.status() or 'The debugger is not stopped in a kernel.')
  end
  request('evaluate', { expression = 'cuda ' .. place, context = 'repl' })
end

--- The threads of the focused warp.
---@param block { focus: cudalens.Focus, threads: cudalens.Thread[] }
---@return cudalens.Thread[]
local function warp_of(block)
  for index, each in ipairs(block.threads) do
    if vim.deep_equal(each.thread, block.focus.thread) then
      local first = index - (index - 1) % warp_size
      return vim.list_slice(block.threads, first, first + warp_size - 1)
    end
  end
  return {}
end

---@param expression string May be empty.
---@param whole_block boolean
function M.lanes(expression, whole_block)
  request('cudalens/block', { expression = expression }, function(block)
    local threads = whole_block and block.threads or warp_of(block)
    local layout = '%1s %-12s %4s  %-10s %5s  %s'
    local lines = { layout:format('', 'thread', 'lane', 'state', 'line', expression) }
    for _, each in ipairs(threads) do
      local mark = vim.deep_equal(each.thread, block.focus.thread) and '>' or ''
      local value = (each.value or each.error or ''):gsub('\n', ' ')
      table.insert(lines, layout:format(mark, tuple(each.thread), each.lane, each.state, each.line or '', value))
    end
    local buffer = cudalens.show('lanes', lines)
    vim.keymap.set('n', '<CR>', function()
      local chosen = threads[vim.fn.line('.') - 1]
      if chosen then
        request('cudalens/focus', { thread = chosen.thread })
      end
    end, { buffer = buffer, desc = 'Focus this thread' })
    redraw_lanes = function()
      if vim.api.nvim_buf_is_valid(buffer) then
        M.lanes(expression, whole_block)
      end
    end
  end)
end

return M
