-- The actions of :Hashline on comments. The server marks their lines, with diagnostics.
local requests = require('hashline.requests')

local M = {}

local TITLE = 'Hashline comments'
local NAMESPACE = vim.api.nvim_create_namespace('hashline-comment')

--- The comments on the cursor's line or in the range. Resolved ones only if there is no other.
local function here(given)
  local from, to = requests.lines_given(given)
  local found = vim.tbl_filter(function(thread)
    return thread.range.start.line < to and from <= thread.range['end'].line
  end, requests.ask('hashline/comments', requests.document()).comments)
  local open = vim.tbl_filter(function(thread)
    return thread.state ~= 'resolved'
  end, found)
  return #open > 0 and open or #found > 0 and found or error('There is no comment here.', 0)
end

local function summary(remark)
  return ('%s: %s'):format(remark.author, (remark.text:gsub('%s+', ' ')))
end

--- Calls `work` with the argument that names the comment here, or the one that is chosen.
local function with_one(given, work)
  local threads = here(given)
  local function chosen(thread)
    if thread then
      requests.explaining(work, { uri = thread.workspace, id = thread.id })
    end
  end
  if #threads == 1 then
    return chosen(threads[1])
  end
  local function first_words(thread)
    return summary(thread.remarks[1])
  end
  vim.ui.select(threads, { prompt = 'Which comment?', format_item = first_words }, chosen)
end

--- A function that gives the place of the given lines later on, since an agent may edit the file
--- while a comment is typed. If they have changed, it gives the old place, which is refused.
local function followed(given)
  local bufnr, place = vim.api.nvim_get_current_buf(), requests.place_given(given)
  local from, to = requests.lines_given(given)
  local lines = vim.fn.getline(from, to)
  local mark = vim.api.nvim_buf_set_extmark(bufnr, NAMESPACE, math.max(from - 1, 0), 0, {
    invalidate = true,
  })
  return function()
    local found = vim.api.nvim_buf_get_extmark_by_id(bufnr, NAMESPACE, mark, { details = true })
    local row = found[3] and not found[3].invalid and found[1]
    vim.api.nvim_buf_del_extmark(bufnr, NAMESPACE, mark)
    if row and vim.deep_equal(vim.fn.getbufline(bufnr, row + 1, row + #lines), lines) then
      place.version = vim.lsp.util.buf_versions[bufnr]
      place.range.start.line, place.range['end'].line = row, row + #lines
    end
    return place
  end
end

--- Sends the text that was typed after the action's name, or else asks for one.
local function say(command, argument_now, given, prompt, done)
  local function send(text)
    local argument = argument_now()
    if text then
      requests.execute(command, vim.tbl_extend('error', argument, { text = text }), function()
        vim.notify(done)
      end)
    end
  end
  local typed = (given.args or ''):match('^%s*%S+%s+(.*)')
  if typed and typed ~= '' then
    return send(typed)
  end
  vim.ui.input({ prompt = prompt }, send)
end

function M.comment(_, given)
  say('comment', followed(given), given, 'Comment: ', 'Added the comment.')
end

function M.reply(_, given)
  with_one(given, function(argument)
    say('reply', function()
      return argument
    end, given, 'Reply: ', 'Added the reply.')
  end)
end

function M.resolve(_, given)
  with_one(given, function(argument)
    requests.execute('resolve', argument, function()
      vim.notify('Resolved the comment.')
    end)
  end)
end

--- The float is a diff, for the lines then and now. What was said is indented, and so stays text.
function M.thread(_, given)
  local lines = {}
  for _, thread in ipairs(here(given)) do
    for _, remark in ipairs(thread.remarks) do
      table.insert(lines, ('@@ %s, %s @@'):format(remark.author, os.date('%H:%M', remark.time)))
      for line in vim.gsplit(remark.text, '\n') do
        table.insert(lines, ' ' .. line)
      end
    end
    if #thread.diff > 0 then
      table.insert(lines, '@@ the lines then and now @@')
      vim.list_extend(lines, thread.diff)
    end
    vim.list_extend(lines, thread.state == 'resolved' and { '@@ resolved @@' } or {})
  end
  local options = { focus_id = TITLE, border = 'rounded', max_width = 80 }
  vim.lsp.util.open_floating_preview(lines, 'diff', options)
end

function M.comments()
  local items = vim.tbl_map(function(thread)
    local state = thread.state == 'open' and '' or ('(%s) '):format(thread.state)
    local reply = thread.remarks[2] and ' ↳ ' .. summary(thread.remarks[#thread.remarks]) or ''
    return {
      filename = vim.uri_to_fname(thread.uri),
      lnum = thread.range.start.line + 1,
      text = state .. summary(thread.remarks[1]) .. reply,
    }
  end, requests.ask('hashline/comments').comments)
  if #items == 0 then
    return vim.notify('No comments are open.')
  end
  vim.fn.setqflist({}, ' ', { title = TITLE, items = items })
  vim.cmd(('botright copen %d'):format(math.min(#items, 10)))
end

return M
