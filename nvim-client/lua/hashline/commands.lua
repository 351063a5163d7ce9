-- What the :Hashline commands do. The server writes every anchor.
local buffers = require('hashline.buffers')

local M = {}

local function with_client(work)
  local client = buffers.client_of(0)
  if not client then
    return vim.notify('Hashline is not attached to this buffer.', vim.log.levels.WARN)
  end
  work(client)
end

local function execute(command, argument)
  with_client(function(client)
    client:exec_cmd({ command = command, arguments = { argument } }, { bufnr = 0 }, function(err)
      if err then
        vim.notify(err.message, vim.log.levels.ERROR)
      end
    end)
  end)
end

local function range_of(options)
  return {
    start = { line = options.line1 - 1, character = 0 },
    ['end'] = { line = options.line2, character = 0 },
  }
end

local function yank(method, options)
  with_client(function(client)
    local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, range = range_of(options) }
    local reply, why = client:request_sync(method, params, 5000, 0)
    if not (reply and reply.result) then
      return vim.notify(reply and reply.err.message or why, vim.log.levels.ERROR)
    end
    local text = reply.result.text
    vim.fn.setreg(options.reg ~= '' and options.reg or vim.v.register, text)
    vim.notify('Yanked ' .. (text:find('\n') and 'the rows' or text))
  end)
end

function M.toggle_hints()
  execute('hashline.toggleHints', { uri = vim.uri_from_bufnr(0) })
end

function M.toggle_all()
  with_client(function(current)
    local function settings_of(client)
      local options = client.config.init_options or {}
      return client.settings.hashline or options.hashline or options
    end
    local lines = vim.tbl_get(settings_of(current), 'hints', 'lines') == 'all' and 'auto' or 'all'
    local change = { hints = { enabled = true, lines = lines } }
    for _, client in ipairs(vim.lsp.get_clients({ name = 'hashline' })) do
      client.settings.hashline = vim.tbl_deep_extend('force', settings_of(client), change)
      client:notify('workspace/didChangeConfiguration', { settings = client.settings })
    end
  end)
end

function M.undo()
  execute('hashline.undo', { uri = vim.uri_from_bufnr(0) })
end

function M.yank_citation(options)
  yank('hashline/citation', options)
end

function M.yank_rows(options)
  yank('hashline/rows', options)
end

function M.start_plan(options)
  execute('hashline.startPlan', { uri = vim.uri_from_bufnr(0), range = range_of(options) })
end

function M.list_citations(locations, bufnr)
  local items = vim.lsp.util.locations_to_items(locations, buffers.client_of(bufnr).offset_encoding)
  vim.fn.setqflist({}, ' ', { title = 'Citations', items = items })
  vim.cmd.copen()
end

return M
