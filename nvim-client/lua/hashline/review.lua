-- The :Hashline command: listing, visiting, previewing, keeping, rejecting and staging changes.
local marks = require('hashline.review_marks')
local requests = require('hashline.requests')

local M = {}

local TITLE = 'Hashline changes'
local DONE = { keep = 'Kept', reject = 'Rejected', stage = 'Staged' }
local LAST_TURN = -1
local quickfix = nil -- The id of our list, and what it is limited to.

local function in_buffer()
  return requests.ask('hashline/changes', requests.document()).changes
end

--- The changes on the cursor's line or in the range. In our quickfix list, those of its entries.
local function chosen(given)
  local from, to = requests.lines_given(given)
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

--- Takes --all, --file, --by SESSION and --turn ID from the front of the words.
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
    elseif flag == '--turn' then
      local id = table.remove(words, 1) or ''
      found.turn = id == 'last' and LAST_TURN
        or tonumber(id:match('^%d+$') or '')
        or error('--turn needs an id, or "last".', 0)
    else
      error(flag .. ' is not one of --all, --file, --by and --turn.', 0)
    end
  end
  return found
end

function M.decide(verb, argument)
  requests.execute(verb, argument, function(result)
    vim.notify(('%s %s.'):format(DONE[verb], requests.counted(result[DONE[verb]:lower()], 'change')))
  end)
end

--- Names the parts that were listed, so that what an agent wrote since stays on the list.
local function argument_for(verb, given)
  local changes = chosen(given)
  local is_part = verb == 'reject' and given.range > 0 and vim.bo.buftype ~= 'quickfix'
  local argument = is_part and changes[1].kind == 'create' and requests.place_given(given) or {}
  argument.workspace, argument.parts = changes[1].workspace, {}
  for _, change in ipairs(changes) do
    if change.workspace ~= argument.workspace then
      error('These changes are in several workspaces. Take one at a time.', 0)
    end
    vim.list_extend(argument.parts, change.parts)
  end
  return argument
end

local function decide(verb, words, given)
  local argument = filters(words)
  if verb ~= 'reject' and #words > 0 then
    error(verb .. ' takes only --all, --file, --by and --turn.', 0)
  end
  argument = vim.tbl_isempty(argument) and argument_for(verb, given) or argument
  argument.reason = #words > 0 and table.concat(words, ' ') or nil
  M.decide(verb, argument)
end

local function params_for(wanted)
  return { turn = wanted.turn, worktrees = wanted.workspace ~= nil }
end

local function items_of(changes, wanted)
  local items = {}
  for _, change in ipairs(changes) do
    local is_wanted = (wanted.session or change.session) == change.session
      and (wanted.workspace or change.workspace) == change.workspace
      and (wanted.uri or change.uri) == change.uri
    if is_wanted then
      local what = (change.kind == 'edit' and change.after == '') and 'deleted ' or ''
      table.insert(items, {
        filename = vim.uri_to_fname(change.uri),
        lnum = (marks.lines_of(change)),
        text = ('%s%s: %s%s'):format(change.client, marks.remarks_on(change), what, change.summary),
        user_data = change,
      })
    end
  end
  return items
end

--- Fills the quickfix list with the changes that are wanted.
function M.list(wanted)
  local result = requests.ask('hashline/changes', params_for(wanted))
  for _, note in ipairs(result.notes) do
    vim.notify(note, vim.log.levels.WARN)
  end
  local items = items_of(result.changes, wanted)
  if #items == 0 then
    return vim.notify('No changes are listed.')
  end
  vim.fn.setqflist({}, ' ', { title = TITLE, items = items })
  local id = vim.fn.getqflist({ id = 0 }).id
  quickfix = { id = id, wanted = wanted, client_id = requests.client().id }
  vim.cmd(('botright copen %d'):format(math.min(#items, 10)))
end

--- Keeps our quickfix list true for as long as it is the current one.
function M.refresh_quickfix()
  local list = quickfix
  local server = list and vim.lsp.get_client_by_id(list.client_id)
  if not server or vim.fn.getqflist({ id = 0 }).id ~= list.id then
    return
  end
  server:request('hashline/changes', params_for(list.wanted), function(_, result)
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

local actions = vim.tbl_extend('error', {}, require('hashline.comments'))

function actions.changes(words)
  M.list(filters(words))
end

function actions.turns()
  require('hashline.review_turns').choose()
end

for verb in pairs(DONE) do
  actions[verb] = function(words, given)
    decide(verb, words, given)
  end
end

function actions.old()
  marks.toggle_old_lines()
end

function actions.preview(_, given)
  local lines = {}
  for _, change in ipairs(chosen(given)) do
    local what = change.kind == 'edit' and 'changed' or change.summary
    local author = change.client .. (change.title ~= '' and ': ' .. change.title or '')
    table.insert(lines, vim.fn.strtrans(('@@ %s by %s @@'):format(what, author)))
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
  requests.explaining(action, words, given)
end

function M.complete(word, line)
  local flags = { '--all', '--by', '--file', '--turn' }
  local options = line:match('Hashline%s+%S*$') and names() or flags
  if line:match('%-%-turn%s+%S*$') then
    options = { 'last' }
  elseif line:match('%-%-by%s+%S*$') then
    local succeeded, result = pcall(requests.ask, 'hashline/changes')
    options = vim.fn.uniq(vim.fn.sort(vim.tbl_map(function(change)
      return (change.session:gsub('[\\ ]', '\\%0'))
    end, succeeded and result.changes or {})))
  end
  return vim.tbl_filter(function(option)
    return vim.startswith(option, word)
  end, options)
end

return M
