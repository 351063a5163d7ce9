-- Loading, saving, creating, renaming and deleting files, together with their buffers.
local buffers = require('hashline.buffers')

local M = {}

function M.loaded_buffer(uri)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(bufnr)
    return vim.api.nvim_buf_is_loaded(bufnr) and vim.uri_from_bufnr(bufnr) == uri
  end)
end

local function is_being_edited_elsewhere(bufnr)
  local path = vim.uv.fs_realpath(vim.api.nvim_buf_get_name(bufnr))
  -- `swapfilelist()` repeats the folder in each path.
  return path ~= nil
    and vim.iter(vim.fn.globpath(vim.o.directory, '*.sw?', true, true)):any(function(swap_file)
      local swap = vim.fn.swapinfo(swap_file)
      return swap.dirty == 1 and vim.uv.fs_realpath(vim.fn.fnamemodify(swap.fname, ':p')) == path
    end)
end

function M.load(bufnr)
  if vim.api.nvim_buf_is_loaded(bufnr) then
    return
  end
  assert(not is_being_edited_elsewhere(bufnr), 'has a swap file with unsaved changes')
  local shortmess = vim.o.shortmess
  vim.opt.shortmess:append('A') -- Another Neovim that merely shows the file is no reason to stop.
  local loaded, failure = pcall(vim.fn.bufload, bufnr)
  vim.o.shortmess = shortmess
  assert(loaded, failure)
  buffers.attach(bufnr)
end

local function run_in(bufnr, command)
  vim.api.nvim_buf_call(bufnr, function()
    vim.cmd(command)
  end)
end

--- Write the buffer as it is: no formatter runs, and no final newline is added.
--- The server has compared the file's text, so a newer time stamp alone needs no question.
function M.save(bufnr)
  local fixendofline = vim.bo[bufnr].fixendofline
  vim.bo[bufnr].fixendofline = false
  local saved = pcall(run_in, bufnr, 'silent noautocmd lockmarks write!')
  vim.bo[bufnr].fixendofline = fixendofline
  -- Without autocommands, the language servers would not hear of it.
  local method, document = 'textDocument/didSave', { uri = vim.uri_from_bufnr(bufnr) }
  for _, client in ipairs(saved and vim.lsp.get_clients({ bufnr = bufnr, method = method }) or {}) do
    local wanted = vim.tbl_get(client.server_capabilities, 'textDocumentSync', 'save', 'includeText')
    local text = wanted and buffers.text_of(bufnr) or nil
    client:notify(method, { textDocument = document, text = text })
  end
  return saved
end

local function make_folder_for(path)
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
end

--- A file with text is only a buffer until it is saved.
function M.create(uri, is_empty)
  local path = vim.uri_to_fname(uri)
  assert(not vim.uv.fs_lstat(path), 'exists already')
  make_folder_for(path)
  if is_empty then
    vim.fn.writefile({}, path)
  end
end

function M.delete(uri)
  local path, bufnr = vim.uri_to_fname(uri), M.loaded_buffer(uri)
  if vim.uv.fs_lstat(path) then
    assert(vim.uv.fs_unlink(path))
  end
  if bufnr then
    vim.api.nvim_buf_delete(bufnr, { force = true })
  end
end

--- Unlike `vim.lsp.util.rename`, this leaves unsaved changes unsaved.
function M.rename(old_uri, new_uri)
  local old, new = vim.uri_to_fname(old_uri), vim.uri_to_fname(new_uri)
  local bufnr, stale = M.loaded_buffer(old_uri), M.loaded_buffer(new_uri)
  assert(not vim.uv.fs_lstat(new), 'cannot take the name of a file that exists')
  if stale then -- Of a file that is gone. This raises if the buffer has changes.
    vim.api.nvim_buf_delete(stale, {})
  end
  make_folder_for(new)
  if vim.uv.fs_lstat(old) then
    assert(vim.uv.fs_rename(old, new))
  end
  if not bufnr then
    return
  end
  local unsaved = vim.bo[bufnr].modified and vim.api.nvim_buf_get_lines(bufnr, 0, -1, true)
  local views = {}
  for _, window in ipairs(vim.fn.win_findbuf(bufnr)) do
    views[window] = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  end
  vim.api.nvim_buf_set_name(bufnr, new)
  run_in(bufnr, 'silent keepalt edit!') -- Otherwise `:write` would refuse to overwrite the file.
  if unsaved then
    vim.api.nvim_buf_set_lines(bufnr, 0, -1, true, unsaved)
  end
  for window, view in pairs(views) do
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
  buffers.attach(bufnr)
end

return M
