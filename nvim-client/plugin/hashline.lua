if vim.g.loaded_hashline or vim.fn.has('nvim-0.11') == 0 then
  return
end
vim.g.loaded_hashline = true

local function command(name, action, options)
  vim.api.nvim_create_user_command(name, function(given)
    require('hashline.commands')[action](given)
  end, options)
end

command('HashlineToggle', 'toggle_hints', { desc = 'Show or hide the anchors' })
command('HashlineToggleAll', 'toggle_all', { desc = 'Show the anchors on all lines, or not' })
command('HashlineUndo', 'undo', { desc = 'Undo the last plan, keep or rejection' })
command('HashlineYank', 'yank_citation', { desc = 'Yank a citation', range = true, register = true })
command('HashlineYankRows', 'yank_rows', { desc = 'Yank as rows', range = true, register = true })
command('HashlinePlan', 'start_plan', { desc = 'Start a plan from these lines', range = true })

local group = vim.api.nvim_create_augroup('hashline', {})
local function on(events, callback)
  vim.api.nvim_create_autocmd(events, { group = group, callback = callback })
end

on('BufFilePre', function(event)
  require('hashline.buffers').detach(event.buf)
end)
on({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost' }, function(event)
  vim.schedule(function() -- By then a filetype has been detected, if there is one.
    require('hashline.buffers').attach(event.buf)
  end)
end)
local adapted = {}
on('LspAttach', function(event)
  local client = vim.lsp.get_client_by_id(event.data.client_id)
  if client.name == 'hashline' and not adapted[client.id] then
    adapted[client.id] = true
    require('hashline.buffers').correct_notifications(client)
    require('hashline.hints').narrow_requests(client)
  end
  require('hashline.hints').on_attach(client, event.buf)
end)
on('FileChangedShellPost', function(event) -- A reload starts the versions afresh.
  vim.schedule(function()
    require('hashline.hints').show(event.buf)
  end)
end)
on({ 'WinScrolled', 'BufWinEnter', 'TabEnter', 'LspNotify', 'DiffUpdated' }, function()
  vim.schedule(require('hashline.hints').catch_up) -- After Neovim's own request, if it makes one.
end)
on({ 'CursorMoved', 'CursorMovedI', 'ModeChanged', 'BufEnter' }, function()
  require('hashline.anchors').draw_visible()
end)
on('LspDetach', function(event)
  local client = vim.lsp.get_client_by_id(event.data.client_id)
  if client and client.name == 'hashline' then
    require('hashline.anchors').forget(event.buf)
  end
end)
