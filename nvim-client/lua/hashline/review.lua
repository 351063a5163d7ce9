-- The :Hashline command: listing, visiting, previewing, keeping and rejecting changes.
local buffers = require('hashline.buffers')
local marks = require('hashline.review_marks')

local M = {}

local TIMEOUT_MS = 10000
local TITLE = 'Hashline changes'
local quickfix = nil -- The id of our list, and the session that it is limited to.

--- The current buffer's client, or any, as from the quickfix window.
local function client()
  return buffers.client_of(0)
    or vim.lsp.get_clients({ name = 'hashline' })[1]
    or error('Hashline is not running. Open a file of the workspace first.', 0)
end

local function ask(params)
  local reply, why = client():request_sync('hashline/changes', params, TIMEOUT_MS, 0)
  return reply and reply.result or error(reply and reply.err.message or why, 0)
end

local function in_buffer()
  if not buffers.client_of(0) then
    error('Hashline is not attached to this buffer.', 0)
  end
  return ask({ textDocument = { uri = vim.uri_from_bufnr(0) } }).changes
end

--- The changes on the cursor's line or in the range. In our quickfix list, those of its entries.
local function chosen(given)
  local from = given.range > 0 and given.line1 or vim.fn.line('.')
  local to = given.range > 0 and given.line2 or from
  local is_our_list = quickfix and vim.fn.getqflist({ id = 0 }).id == quickfix.id
  local found
  if is_our_list and vim.bo.buftype == 'quickfix' then
    found = vim.tbl_map(function(item)
      return item.user_data
    end, vim.list_slice(vim.fn.getqflist(), from, to))
  else
    found = vim.tbl_filter(function(change)
      local first, last = marks.lines_of(change)
      return first <= to and from <= last
    end, in_buffer())
    local edits = vim.tbl_filter(function(change)
      return change.kind == 'edit'
    end, found)
    found = (#edits > 0 and given.range == 0) and edits or found
  end
  return #found > 0 and found or error('No change is listed here.', 0)
end

--- Takes --all, --file and --by SESSION from the front of the words.
local function filters(words)
  local found = {}
  while words[1] and vim.startswith(words[1], '--') do
    local flag = table.remove(words, 1)
    if flag == '--all' then
      found.all = true
    elseif flag == '--file' then
      found.uri = vim.uri_from_bufnr(0)
    elseif flag == '--by' then
      found.session = table.remove(words, 1) or error('--by needs the name of a session.', 0)
    else
      error(flag .. ' is not one of --all, --file and --by.', 0)
    end
  end
  return found
end

local function decide(verb, done, words, given)
  local argument = filters(words)
  if verb == 'keep' and #words > 0 then
    error('keep takes only --all, --file and --by.', 0)
  end
  if vim.tbl_isempty(argument) then
    local changes = chosen(given)
    argument.workspace = changes[1].workspace
    argument.ids = vim.tbl_map(function(change)
      if change.workspace ~= argument.workspace then
        error('These changes are in several workspaces. Take one at a time.', 0)
      end
      return change.id
    end, changes)
  end
  argument.reason = #words > 0 and table.concat(words, ' ') or nil
  local command = { command = 'hashline.' .. verb, arguments = { argument } }
  client():request('workspace/executeCommand', command, function(failure, result)
    if failure then
      vim.notify(failure.message, vim.log.levels.ERROR)
    elseif not result.error then -- The server shows its own refusals.
      local count = result[done:lower()]
      vim.notify(('%s %d change%s.'):format(done, count, count == 1 and '' or 's'))
    end
  end)
end

local function items_of(changes, wanted)
  local items = {}
  for _, change in ipairs(changes) do
    local is_wanted = (wanted.session or change.session) == change.session
      and (wanted.uri or change.uri) == change.uri
    if is_wanted then
      local what = (change.kind == 'edit' and change.after == '') and 'deleted ' or ''
      local state = change.state == 'touched' and ' (touched)' or ''
      table.insert(items, {
        filename = vim.uri_to_fname(change.uri),
        lnum = (marks.lines_of(change)),
        text = ('%s%s: %s%s'):format(change.session, state, what, change.summary),
        user_data = change,
      })
    end
  end
  return items
end

--- Keeps our quickfix list true for as long as it is the current one.
function M.refresh_quickfix()
  local list = quickfix
  local server = list and vim.lsp.get_client_by_id(list.client_id)
  if not server or vim.fn.getqflist({ id = 0 }).id ~= list.id then
    return
  end
  server:request('hashline/changes', vim.empty_dict(), function(_, result)
    if result then
      local items = items_of(result.changes, list.wanted)
      local index = math.min(vim.fn.getqflist({ id = list.id, idx = 0 }).idx, #items)
      vim.fn.setqflist({}, 'r', { id = list.id, items = items, idx = math.max(index, 1) })
    end
  end)
end

local function marked(sign, text)
  return vim.tbl_map(function(line)
    return sign .. line
  end, text == '' and {} or vim.split(text:sub(1, -2), '\n', { plain = true }))
end

local function jump(step, given)
  local starts = vim.tbl_map(function(change)
    return (marks.lines_of(change))
  end, in_buffer())
  if #starts == 0 then
    error('No change is listed in this file.', 0)
  end
  local line = vim.fn.line('.')
  for _ = 1, given.repeats or 1 do
    local ahead = step > 0 and vim.iter(starts) or vim.iter(starts):rev()
    line = ahead:find(function(start)
      return (start - line) * step > 0
    end) or starts[step > 0 and 1 or #starts]
  end
  vim.cmd(("normal! %dG^zv"):format(line))
end

local actions = {}

function actions.changes(words)
  local wanted, result = filters(words), ask(vim.empty_dict())
  for _, note in ipairs(result.notes) do
    vim.notify(note, vim.log.levels.WARN)
  end
  local items = items_of(result.changes, wanted)
  if #items == 0 then
    return vim.notify('No changes are listed.')
  end
  vim.fn.setqflist({}, ' ', { title = TITLE, items = items })
  quickfix = { id = vim.fn.getqflist({ id = 0 }).id, wanted = wanted, client_id = client().id }
  vim.cmd(('botright copen %d'):format(math.min(#items, 10)))
end

function actions.keep(words, given)
  decide('keep', 'Kept', words, given)
end

function actions.reject(words, given)
  decide('reject', 'Rejected', words, given)
end

function actions.preview(_, given)
  local lines = {}
  for _, change in ipairs(chosen(given)) do
    local what = change.kind == 'edit' and 'changed' or change.summary
    table.insert(lines, vim.fn.strtrans(('@@ %s by %s @@'):format(what, change.session)))
    vim.list_extend(lines, marked('-', change.before))
    vim.list_extend(lines, marked('+', change.after))
    if change.state == 'touched' then
      table.insert(lines, '@@ changed since by someone else @@')
      vim.list_extend(lines, marked('!', change.current))
    end
  end
  vim.lsp.util.open_floating_preview(lines, 'diff', { focus_id = TITLE, border = 'rounded' })
end

function actions.next(_, given)
  jump(1, given)
end

function actions.previous(_, given)
  jump(-1, given)
end

local function names()
  return vim.fn.sort(vim.tbl_keys(actions))
end

function M.run(given)
  local words = vim.list_slice(given.fargs, 2)
  local action = actions[given.fargs[1]]
  if not action then
    return vim.notify('Hashline takes one of: ' .. table.concat(names(), ', '), vim.log.levels.WARN)
  end
  local succeeded, why = pcall(action, words, given)
  if not succeeded then
    vim.notify(why, vim.log.levels.WARN)
  end
end

function M.complete(word, line)
  local options = line:match('Hashline%s+%S*$') and names() or { '--all', '--by', '--file' }
  if line:match('%-%-by%s+%S*$') then
    local succeeded, result = pcall(ask, vim.empty_dict())
    options = vim.fn.uniq(vim.fn.sort(vim.tbl_map(function(change)
      return (change.session:gsub('[\\ ]', '\\%0'))
    end, succeeded and result.changes or {})))
  end
  return vim.tbl_filter(function(option)
    return vim.startswith(option, word)
  end, options)
end

return M
