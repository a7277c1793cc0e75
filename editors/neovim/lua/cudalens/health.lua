--- :checkhealth cudalens
local M = {}

local function check_editor()
  vim.health.start('Editor')
  if vim.fn.has('nvim-0.11') == 0 then
    vim.health.error('The language server needs Neovim 0.11 or later', 'Upgrade Neovim.')
  end
  if require('cudalens.dap').register() then
    vim.health.ok('nvim-dap is installed')
  else
    vim.health.warn('nvim-dap is not installed, so there is no debugging', 'Install mfussenegger/nvim-dap.')
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = 'cudalens' })) do
    vim.health.ok('The language server is running in ' .. (client.root_dir or 'single-file mode'))
  end
end

---@param path string
local function check_machine(path)
  vim.health.start('Machine')
  if vim.fn.executable(path) == 0 then
    return vim.health.error(path .. ' was not found', 'Put it on PATH, or set vim.g.cudalens = { path = ... }.')
  end
  vim.health.ok(vim.trim(vim.system({ path, '--version' }):wait().stdout))
  local doctor = vim.system({ path, 'doctor' }):wait()
  vim.health.info(vim.trim(doctor.stdout .. doctor.stderr))
end

function M.check()
  check_editor()
  check_machine(require('cudalens').options().path)
end

return M
