-- Calls to the server, for the actions of :Hashline. They raise what the user should be told.
local buffers = require('hashline.buffers')

local M = {}

local TIMEOUT_MS = 10000

--- The current buffer's client, or any, as from the quickfix window.
function M.client()
  return buffers.client_of(0)
    or vim.lsp.get_clients({ name = 'hashline' })[1]
    or error('Hashline is not running. Open a file of the workspace first.', 0)
end

function M.ask(method, params)
  local reply, why = M.client():request_sync(method, params or vim.empty_dict(), TIMEOUT_MS, 0)
  return reply and reply.result or error(reply and reply.err.message or why, 0)
end

--- The params that name the current buffer.
function M.document()
  if not buffers.client_of(0) then
    error('Hashline is not attached to this buffer.', 0)
  elseif buffers.numbers_differ(0) then
    error('This file has a lone CR, so its lines have other numbers. Use the command line.', 0)
  end
  return { textDocument = { uri = vim.uri_from_bufnr(0) } }
end

--- The first and the last line of a command's range, or the cursor's line.
function M.lines_given(given)
  local line = vim.fn.line('.')
  return given.range > 0 and given.line1 or line, given.range > 0 and given.line2 or line
end

--- Those lines as a command's argument, with the version in which they have these numbers.
function M.place_given(given)
  local from, to = M.lines_given(given)
  return {
    uri = M.document().textDocument.uri,
    version = vim.lsp.util.buf_versions[vim.api.nvim_get_current_buf()],
    range = { start = { line = from - 1, character = 0 }, ['end'] = { line = to, character = 0 } },
  }
end

--- Runs `hashline.NAME`, and then `on_done` unless it was refused. The server shows its refusals.
function M.execute(name, argument, on_done)
  local command = { command = 'hashline.' .. name, arguments = { argument } }
  M.client():request('workspace/executeCommand', command, function(failure, result)
    if failure then
      vim.notify(failure.message, vim.log.levels.ERROR)
    elseif not result.error then
      on_done(result)
    end
  end)
end

--- Runs `work`, and shows what it raises.
function M.explaining(work, ...)
  local succeeded, why = pcall(work, ...)
  if not succeeded then
    vim.notify(why, vim.log.levels.WARN)
  end
end

function M.counted(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

return M
