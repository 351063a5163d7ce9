-- Applying the server's edits: to the lines that they were made for, and all of them or none.
-- Neovim's own handler checks the version of the first file only, checks nothing of a file that it
-- has to load, and drops the CRs of a file with mixed line endings.
local buffers = require('hashline.buffers')
local files = require('hashline.files')

local M = {}

--- How many lines `old` and `now` share at the start (`step` 1) or at the end (`step` -1).
local function shared(old, now, step)
  local count, limit = 0, math.min(#old, #now)
  local i, j = step > 0 and 1 or #old, step > 0 and 1 or #now
  while count < limit and old[i + step * count] == now[j + step * count] do
    count = count + 1
  end
  return count
end

--- Shift the edits past what was typed since `text`. False if the typing touched their lines.
local function rebase(edits, text, current)
  local old, now = vim.split(text, '\n'), vim.split(current, '\n')
  local head, tail = shared(old, now, 1), shared(old, now, -1)
  -- Repeated lines that could belong to either end belong to neither.
  local overlap = math.max(head + tail - math.min(#old, #now), 0)
  for _, edit in ipairs(edits) do
    local start, stop = edit.range.start, edit.range['end']
    if stop.line > head - overlap then
      if start.line < #old - tail + overlap then
        return false
      end
      start.line, stop.line = start.line + #now - #old, stop.line + #now - #old
    end
  end
  return true
end

--- Whether a change still fits its buffer, after any rebase. Raises if the buffer is not editable.
local function fits(change, uri, params)
  local bufnr = vim.uri_to_bufnr(uri)
  local awaited = buffers.awaited(bufnr)
  assert(not awaited, ('cannot change while Neovim waits for %s. Try again'):format(awaited))
  files.load(bufnr)
  buffers.reload_if_clean(bufnr)
  local will_be_saved = params.save and not vim.bo[bufnr].modified
  assert(vim.bo[bufnr].modifiable or will_be_saved, 'is not modifiable')
  local current = buffers.text_of(bufnr):gsub('\r\n', '\n')
  return vim.fn.sha256(current) == params.checksums[uri]
    or (change.edits ~= nil and rebase(change.edits, params.texts[uri], current))
end

--- The server's edits replace whole lines.
local function replace(bufnr, edit)
  local is_unix = vim.bo[bufnr].fileformat == 'unix'
  local lines = vim.split(is_unix and edit.newText or edit.newText:gsub('\r\n?', '\n'), '\n')
  table.remove(lines)
  vim.api.nvim_buf_set_lines(bufnr, edit.range.start.line, edit.range['end'].line, false, lines)
end

--- So that one undo takes back the edit, and none of the typing around it.
local function close_undo_block(bufnr)
  vim.api.nvim_buf_call(bufnr, function()
    vim.cmd('let &g:undolevels = &g:undolevels')
  end)
end

local function edit_buffer(bufnr, edits, save)
  local options = vim.bo[bufnr]
  local was_clean, modifiable, readonly = not options.modified, options.modifiable, options.readonly
  options.modifiable, options.readonly = true, false
  close_undo_block(bufnr)
  for edit in vim.iter(edits):rev() do
    replace(bufnr, edit)
  end
  close_undo_block(bufnr)
  if vim.fn.getbufoneline(bufnr, '$') == '' then
    options.endofline = true -- Otherwise that line would not be written.
  end
  if save and was_clean then
    files.save(bufnr)
  end
  options.modifiable, options.readonly, options.buflisted = modifiable, readonly, true
end

--- Returns the URI of the buffer that is left, if there is one.
local function carry_out(change, params)
  if change.kind == 'create' then
    files.create(change.uri, params.checksums[change.uri] == nil)
    return change.uri
  elseif change.kind == 'rename' then
    files.rename(change.oldUri, change.newUri)
    return change.newUri
  elseif change.kind == 'delete' then
    return files.delete(change.uri)
  end
  edit_buffer(vim.uri_to_bufnr(change.textDocument.uri), change.edits, params.save)
  return change.textDocument.uri
end

local function failure(uri, why)
  local name = vim.fn.fnamemodify(vim.uri_to_fname(uri), ':.')
  return { applied = false, failureReason = name .. ' ' .. why:gsub('^.-%.lua:%d+: ', '') }
end

local function uri_of(change)
  return change.uri or change.oldUri or change.textDocument.uri
end

function M.apply(_, params)
  for _, change in ipairs(params.documentChanges) do
    local uri = uri_of(change)
    if change.edits or (change.kind == 'delete' and files.loaded_buffer(uri)) then
      local is_editable, result = pcall(fits, change, uri, params)
      if not is_editable then
        return failure(uri, result)
      elseif not result then
        return vim.tbl_extend('force', failure(uri, 'has changed'), { changed = true })
      end
    end
  end
  local changed = {}
  for index, change in ipairs(params.documentChanges) do
    local done, result = pcall(carry_out, change, params)
    if not done then
      return vim.tbl_extend('force', failure(uri_of(change), result), { failedChange = index - 1 })
    end
    changed[result or ''] = true
  end
  local reply = { applied = true, versions = vim.empty_dict(), unsaved = {} }
  for uri in pairs(changed) do
    local bufnr = files.loaded_buffer(uri)
    if bufnr and buffers.client_of(bufnr) then
      reply.versions[uri] = vim.lsp.util.buf_versions[bufnr]
    end
    if bufnr and vim.bo[bufnr].modified then
      table.insert(reply.unsaved, uri)
    end
  end
  return reply
end

function M.save(_, params)
  local bufnr = files.loaded_buffer(params.uri)
  return { saved = bufnr ~= nil and not vim.bo[bufnr].readonly and files.save(bufnr) }
end

return M
