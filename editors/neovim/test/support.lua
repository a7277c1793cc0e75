local M = { messages = {} }

vim.notify = function(message)
  table.insert(M.messages, message)
end

--- Waits for probe to return something, and returns it.
function M.eventually(what, probe)
  local found
  vim.wait(tonumber(vim.env.CUDALENS_PATIENCE_MS or 120000), function()
    found = probe()
    return found and true or false
  end, 50)
  assert(found, 'never saw ' .. what .. '; messages: ' .. vim.inspect(M.messages))
  print('ok: ' .. what)
  return found
end

function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n')
end

--- Waits for one of the plugin's own buffers to match.
function M.shown(name, pattern)
  M.eventually(name .. ' with ' .. pattern, function()
    local buffer = vim.fn.bufnr('cudalens://' .. name)
    return buffer ~= -1 and M.text(buffer):find(pattern)
  end)
end

function M.go_to(pattern)
  assert(vim.fn.search(pattern, 'cw') > 0, 'no ' .. pattern)
  return vim.fn.line('.')
end

return M
