local t = require('support')

vim.fn.writefile({ 'int main() {}' }, 'plain.cpp')
vim.cmd.edit('plain.cpp')
local plain = vim.api.nvim_get_current_buf()
vim.wait(0)
assert(#vim.lsp.get_clients({ _uninitialized = true }) == 0, 'a C++ file with no CUDA in it started a server')
vim.cmd.edit('blur.cu')
local source = vim.api.nvim_get_current_buf()

local function warning()
  return vim.iter(vim.diagnostic.get(source)):find(function(each)
    return each.code == 'missing-device-debug'
  end)
end
local found = t.eventually('the -G warning', warning)
local client = vim.lsp.get_clients({ name = 'cudalens', bufnr = source })[1]
t.eventually('the earlier C++ buffer served', function()
  return vim.lsp.buf_is_attached(plain, client.id)
end)

vim.cmd.colorscheme('habamax')
t.go_to([[void \zsblur]])
t.eventually('the kernel in bold', function()
  return vim.iter(vim.inspect_pos().semantic_tokens):any(function(mark)
    return vim.api.nvim_get_hl(0, { name = mark.opts.hl_group }).bold and mark.opts.hl_group:find('kernel')
  end)
end)

vim.fn.writefile({ '#pragma once' }, 'blur.cuh')
vim.cmd.normal(vim.keycode('<M-o>'))
t.eventually('the header', function()
  return vim.fn.expand('%:t') == 'blur.cuh'
end)
vim.cmd.buffer(source)
vim.api.nvim_win_set_cursor(0, { 1, 0 })

t.go_to([[threadIdx\.\zsx]])
local completion = client:request_sync('textDocument/completion', vim.lsp.util.make_position_params(0, client.offset_encoding), 60000).result
assert(vim.iter(completion.items or completion):any(function(item)
  return item.label == 'z'
end), 'threadIdx. does not complete to z')

local kernel = t.go_to('void blur')
t.go_to('blur<<<')
vim.lsp.buf.definition()
t.eventually('the jump from the launch to the kernel', function()
  return vim.fn.line('.') == kernel
end)

local lenses = client:request_sync('textDocument/codeLens', { textDocument = vim.lsp.util.make_text_document_params() }, 60000).result
client:exec_cmd(assert(vim.iter(lenses):find(function(lens)
  return lens.command.command == 'cudalens.debug'
end), 'the kernel has no Debug lens').command)
assert(t.messages[#t.messages]:find('needs the nvim%-dap plugin'), 'the lens does not say that nvim-dap is missing')

vim.cmd.CudalensFlags()
t.shown('showFlags', 'CMakeLists.txt')
vim.cmd.close()

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.ui.select = function(actions, _, choose)
  choose(vim.iter(actions):find(function(each)
    return each.action.title:find('-G', 1, true)
  end))
end
vim.lsp.buf.code_action()
t.eventually('-G in CMakeLists.txt', function()
  return vim.fn.readblob('CMakeLists.txt'):find('-G', 1, true)
end)
t.eventually('the warning clear', function()
  return not warning()
end)

vim.cmd.CudalensTrust()
t.eventually('the trust', function()
  return client:request_sync('cudalens/idle', nil, 60000)
end)
t.go_to('__syncthreads')
vim.cmd.CudalensPtx()
t.shown('ptx', 'bar%.sync')
local view = vim.fn.bufnr('cudalens://ptx')
assert(vim.api.nvim_buf_call(view, vim.api.nvim_get_current_line):find('__syncthreads'), 'the PTX did not follow the cursor')
vim.cmd('substitute/__syncthreads/__syncwrap/ | silent write')
t.eventually('the reason why the PTX is not refreshed', function()
  return t.messages[#t.messages]:find('does not compile')
end)
t.shown('ptx', '^// Out of date')
vim.cmd('substitute/__syncwrap/__syncwarp/ | silent write')
t.shown('ptx', 'bar%.warp%.sync')
vim.api.nvim_set_current_win(vim.fn.bufwinid(view))
t.go_to([[// \d*: out\[]])
vim.cmd.doautocmd('CursorMoved')
vim.cmd.close()
assert(vim.api.nvim_get_current_line():find('out%['), 'the source did not follow the cursor')

vim.cmd.checkhealth('cudalens')
t.eventually('the health report', function()
  return t.text():find('The language server is running') and t.text():find('cuda%-gdb')
end)
