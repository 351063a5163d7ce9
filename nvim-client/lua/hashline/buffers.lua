-- Which buffers Hashline attaches to, and keeping them in step with their files.
local M = {}

function M.is_a_file(bufnr)
  return vim.bo[bufnr].buftype == ''
    and vim.api.nvim_buf_get_name(bufnr) ~= ''
    and vim.startswith(vim.uri_from_bufnr(bufnr), 'file:')
end

--- Nil outside a workspace.
function M.workspace_of(bufnr)
  return vim.fs.root(bufnr, function(name)
    return name == 'hashline.toml' or name == '.git'
  end)
end

function M.client_of(bufnr)
  return vim.lsp.get_clients({ bufnr = bufnr, name = 'hashline' })[1]
end

--- `vim.lsp.enable` acts when a filetype is set: not on a file that has none, nor on a new name.
function M.attach(bufnr)
  local enabled = vim.lsp.is_enabled and vim.lsp.is_enabled('hashline')
  local is_loaded = vim.api.nvim_buf_is_loaded(bufnr)
  if not (enabled and is_loaded and M.is_a_file(bufnr)) or M.client_of(bufnr) then
    return
  end
  local config = vim.deepcopy(vim.lsp.config.hashline)
  if config.filetypes and not vim.list_contains(config.filetypes, vim.bo[bufnr].filetype) then
    return
  end
  local function start(root)
    config.root_dir = root
    vim.lsp.start(config, { bufnr = bufnr, reuse_client = config.reuse_client })
  end
  if type(config.root_dir) == 'function' then
    config.root_dir(bufnr, start)
  else
    start(config.root_dir)
  end
end

--- Whether a buffer has a lone CR, where the server ends a line and Neovim does not.
function M.numbers_differ(bufnr)
  return vim.api.nvim_buf_call(bufnr, function()
    return vim.fn.search(vim.bo.fileformat == 'unix' and [[\r.]] or [[\r]], 'cnw') > 0
  end)
end

--- Neovim tells a server of a buffer's new name only when it is next written.
function M.detach(bufnr)
  local client = M.client_of(bufnr)
  if client and vim.lsp.is_enabled then
    vim.lsp.buf_detach_client(bufnr, client.id)
  end
end

local function is_attached(client, uri)
  return vim.iter(pairs(client.attached_buffers)):any(function(bufnr)
    return vim.api.nvim_buf_is_loaded(bufnr) and vim.uri_from_bufnr(bufnr) == uri
  end)
end

--- Two of Neovim's bugs would leave the server with a wrong copy of a buffer.
function M.correct_notifications(client)
  local notify = client.notify
  client.notify = function(self, method, params, ...)
    if method == 'textDocument/didClose' then
      -- Reloading a renamed buffer closes its old name, which may by now be another buffer's.
      vim.schedule(function()
        if not is_attached(client, params.textDocument.uri) then
          notify(self, method, params)
        end
      end)
      return true
    end
    if method == 'textDocument/didChange' then
      -- A change that leaves one blank line can come with the wrong range.
      local lines = vim.fn.getbufline(vim.uri_to_bufnr(params.textDocument.uri), 1, 2)
      if vim.deep_equal(lines, { '' }) then
        params = { textDocument = params.textDocument, contentChanges = { { text = '' } } }
      end
    end
    return notify(self, method, params, ...)
  end
end

function M.text_of(bufnr)
  return table.concat(vim.api.nvim_buf_get_lines(bufnr, 0, -1, true), '\n') .. '\n'
end

--- Where a line is after the hunks of a diff. One that was replaced stays within its hunk.
local function followed(line, hunks)
  local shift = 0
  for _, hunk in ipairs(hunks) do
    local start, old_size, _, new_size = unpack(hunk)
    start = old_size == 0 and start + 1 or start
    if line < start then
      break
    elseif line < start + old_size then
      return shift + math.min(line, start + math.max(new_size - 1, 0))
    end
    shift = shift + new_size - old_size
  end
  return line + shift
end

--- A reload keeps line numbers, so what is typed next would go to other lines than it was meant for.
local function reload_following_lines(bufnr)
  local old, marks, views = M.text_of(bufnr), vim.fn.getmarklist(bufnr), {}
  for _, window in ipairs(vim.fn.win_findbuf(bufnr)) do
    views[window] = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  end
  local is_selecting = bufnr == vim.fn.bufnr() and vim.fn.mode():find('[vV\22]')
  local other_end = vim.fn.getpos('v')
  vim.cmd.checktime(tostring(bufnr))
  local hunks = (vim.text.diff or vim.diff)(old, M.text_of(bufnr), { result_type = 'indices' })
  if #hunks == 0 then
    return
  end
  for _, mark in ipairs(marks) do
    if mark.mark:find('[a-z<>]') then
      local line = math.min(followed(mark.pos[2], hunks), vim.api.nvim_buf_line_count(bufnr))
      vim.fn.setpos(mark.mark, { bufnr, line, mark.pos[3], mark.pos[4] })
    end
  end
  if is_selecting then
    vim.fn.cursor(followed(other_end[2], hunks), other_end[3])
    vim.cmd('normal! o')
  end
  for window, view in pairs(views) do
    view.lnum, view.topline = followed(view.lnum, hunks), followed(view.topline, hunks)
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
end

--- What has taken a buffer's line numbers and will go on to use them, if anything.
function M.awaited(bufnr)
  if vim.api.nvim_get_mode().mode == 'r?' then -- `:write` would cut a longer buffer short.
    return 'the answer to a question'
  end
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = bufnr })) do
    for _, request in pairs(client.requests) do
      local is_pending = request.type == 'pending' and request.bufnr == bufnr
      if is_pending and request.method:find('[fF]ormatting$') then -- Its edits have no version.
        return 'a formatter'
      end
    end
  end
end

--- Neovim itself looks at the disk only now and then, as when it gets the focus.
function M.reload_if_clean(bufnr)
  if not vim.api.nvim_buf_is_loaded(bufnr) or vim.bo[bufnr].modified then
    return
  elseif M.awaited(bufnr) then
    return vim.defer_fn(function()
      M.reload_if_clean(bufnr)
    end, 200)
  end
  local autoread = vim.api.nvim_buf_call(bufnr, function()
    return vim.o.autoread
  end)
  if autoread then
    reload_following_lines(bufnr)
  end
end

--- The buffer has taken in its file's change, so Neovim need not ask what to do about that one.
function M.accept_file(bufnr)
  local function mtime()
    return vim.tbl_get(vim.uv.fs_stat(vim.api.nvim_buf_get_name(bufnr)) or {}, 'mtime')
  end
  local merged = mtime()
  local group = vim.api.nvim_create_augroup('hashline.merged', { clear = false })
  vim.api.nvim_clear_autocmds({ group = group, buffer = bufnr })
  vim.api.nvim_create_autocmd('FileChangedShell', {
    group = group,
    buffer = bufnr,
    once = true,
    callback = function()
      vim.v.fcs_choice = vim.deep_equal(mtime(), merged) and '' or 'ask'
    end,
  })
end

return M
