-- Keeping inlay hints cheap and drawn.
--
-- Neovim asks for the whole buffer's hints at each keystroke, so the request is narrowed to the
-- lines near a window. And it draws a line's hints once for each version of the text, even if
-- better ones then arrive; only a refresh makes it draw again, so a refresh is made twice. Nor
-- does it ask after a change to any buffer but the current one, as a plan or an agent makes.
local anchors = require('hashline.anchors')
local buffers = require('hashline.buffers')

local M = {}

local MARGIN = 500
local SLOWER_SERVER_MS = 500
local covered = {} -- By buffer: the lines last asked for, and its state at the time.
local to_redraw = {} -- By client.

--- The first and the last line that any window shows, from 0.
local function visible(bufnr)
  local first, last
  for _, window in ipairs(vim.fn.win_findbuf(bufnr)) do
    first = math.min(first or math.huge, vim.fn.line('w0', window) - 1)
    last = math.max(last or 0, vim.fn.line('w$', window) - 1)
  end
  return first or 0, last or 0
end

local function state_of(bufnr)
  return { vim.lsp.util.buf_versions[bufnr], anchors.is_in_diff(bufnr) }
end

local function ask_again(client_id)
  vim.lsp.handlers['workspace/inlayHint/refresh'](nil, nil, { client_id = client_id })
end

local function refresh(client_id)
  to_redraw[client_id] = true
  ask_again(client_id)
end

function M.narrow_requests(client)
  local request = client.request
  client.request = function(self, method, params, handler, bufnr)
    if method == 'textDocument/inlayHint' and bufnr then
      local first, last = visible(bufnr)
      first, last = math.max(first - MARGIN, 0), last + MARGIN
      covered[bufnr] = { first = first, last = last, state = state_of(bufnr) }
      params.range = {
        start = { line = first, character = 0 },
        ['end'] = { line = last, character = 0 },
      }
    end
    return request(self, method, params, handler, bufnr)
  end
end

function M.on_hints(failure, hints, context)
  hints = hints and anchors.take(hints, context)
  vim.lsp.handlers['textDocument/inlayHint'](failure, hints, context)
  if to_redraw[context.client_id] then
    to_redraw[context.client_id] = nil
    ask_again(context.client_id)
  end
end

function M.on_refresh(_, _, context)
  refresh(context.client_id)
  return vim.NIL
end

--- For any server: of two with hints, Neovim draws only the faster one's until a refresh.
function M.on_attach(client, bufnr)
  if client.name == 'hashline' then
    vim.lsp.inlay_hint.enable(true, { bufnr = bufnr })
  end
  if #vim.lsp.get_clients({ bufnr = bufnr, method = 'textDocument/inlayHint' }) > 1 then
    vim.defer_fn(function()
      M.show(bufnr)
    end, SLOWER_SERVER_MS)
  end
end

function M.show(bufnr)
  local client = buffers.client_of(bufnr)
  if client then
    refresh(client.id)
  end
end

--- Ask again for any window whose hints are of other lines, an older text, or before a diff.
function M.catch_up()
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local bufnr = vim.api.nvim_win_get_buf(window)
    local asked, first, last = covered[bufnr], visible(bufnr)
    local is_covered = asked and first >= asked.first and last <= asked.last
    if asked and not (is_covered and vim.deep_equal(asked.state, state_of(bufnr))) then
      M.show(bufnr)
    end
  end
end

return M
