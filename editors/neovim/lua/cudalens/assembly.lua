--- Shows a kernel's SASS or PTX beside its source. The cursor in either highlights its lines in the other.
local cudalens = require('cudalens')
local M = {}

local marks = vim.api.nvim_create_namespace('cudalens.assembly')

--- The request whose answer each form's listing shows.
---@type table<string, table>
local shown = {}

---@param buffer integer
---@param lines integer[] Counted from 1.
local function highlight(buffer, lines)
  local window = vim.fn.bufwinid(buffer)
  for i, line in ipairs(lines) do
    if line <= vim.api.nvim_buf_line_count(buffer) then
      vim.api.nvim_buf_set_extmark(buffer, marks, line - 1, 0, { line_hl_group = 'Visual' })
      if i == 1 and window ~= -1 then
        vim.api.nvim_win_set_cursor(window, { line, 0 })
      end
    end
  end
end

---@param source integer
---@param view integer
---@param lines integer[][] The source lines of each row.
local function follow(source, view, lines)
  vim.api.nvim_buf_clear_namespace(source, marks, 0, -1)
  vim.api.nvim_buf_clear_namespace(view, marks, 0, -1)
  local at, current = vim.fn.line('.'), vim.api.nvim_get_current_buf()
  if vim.bo[source].modified then
    return -- The rows belong to the saved text.
  elseif current == view then
    highlight(source, lines[at] or {})
  elseif current == source then
    highlight(view, vim.tbl_filter(function(row)
      return vim.list_contains(lines[row], at)
    end, vim.fn.range(1, #lines)))
  end
end

---@param view integer
---@param first integer
---@param last integer
---@param rows string[]
local function replace(view, first, last, rows)
  vim.bo[view].modifiable = true
  vim.api.nvim_buf_set_lines(view, first, last, false, rows)
  vim.bo[view].modifiable = false
end

--- Links a listing to its source, and keeps it fresh.
---@param source integer
---@param request table
---@param assembly table
local function open(source, request, assembly)
  local view, lines = cudalens.show(request.form, assembly.rows, true), assembly.lines
  local group = vim.api.nvim_create_augroup('cudalens.' .. request.form, {})
  local function on(event, buffer, run)
    vim.api.nvim_create_autocmd(event, { group = group, buffer = buffer, callback = run })
  end
  local function unlink()
    vim.api.nvim_buf_clear_namespace(source, marks, 0, -1)
    vim.api.nvim_buf_clear_namespace(view, marks, 0, -1)
    lines = {}
  end
  local function update(fresh)
    if shown[request.form] == request then
      replace(view, 0, -1, fresh.rows)
      lines = fresh.lines
      follow(source, view, lines)
    end
  end
  shown[request.form] = request
  for _, buffer in ipairs({ source, view }) do
    on('CursorMoved', buffer, function()
      follow(source, view, lines)
    end)
    on('BufUnload', buffer, function()
      unlink()
      shown[request.form] = nil
      vim.api.nvim_clear_autocmds({ group = group })
    end)
  end
  -- Another file may be a header of this one, or instantiate its templates.
  on('BufWritePost', nil, function(saved)
    if saved.buf == source and #lines > 0 then
      unlink()
      replace(view, 0, 0, { '// Out of date: this is from before the last save.' })
    end
    if vim.list_contains({ 'cuda', 'cpp', 'c' }, vim.bo[saved.buf].filetype) and not vim.bo[source].modified then
      -- The server must hear of the save first.
      vim.schedule(function()
        return vim.api.nvim_buf_is_loaded(source) and vim.api.nvim_buf_call(source, function()
          cudalens.execute('cudalens.showAssembly', request, update)
        end)
      end)
    end
  end)
  follow(source, view, lines)
end

---@param form 'sass'|'ptx'
function M.show(form)
  local source = vim.api.nvim_get_current_buf()
  local uri = vim.uri_from_bufnr(source)
  cudalens.execute('cudalens.showAssembly', { uri = uri, form = form, line = vim.fn.line('.') }, function(assembly)
    return vim.api.nvim_buf_is_loaded(source) and open(source, { uri = uri, form = form, kernel = assembly.kernel }, assembly)
  end)
end

return M
